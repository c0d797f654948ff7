import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import { parseInput } from '../tools/pipeline/tool-input.ts';
import type { ToolDefinition } from '../tools/pipeline/tool-definition.ts';

/** The fields of a tool's input, or of a step, that can contain a tab id or a ref. */
interface IdFields {
  tab?: string;
  target?: string;
  to?: string;
  via?: string[];
  next?: string;
  steps?: IdFields[];
}

/**
 * Guards a client that has changed windows. Every window numbers tabs and refs from 1, so an id from the previous
 * window can match an unrelated tab or element here. An id is accepted only after a result of this window contained it.
 */
export class StaleIdGuard {
  readonly notice: string;
  private readonly returnedIds = new Set<string>();

  constructor(previousWindowName: string) {
    this.notice =
      `This client has changed VS Code windows, or its window has reloaded. ` +
      `Your tabs from '${previousWindowName}' are gone, and their tab ids and refs are invalid.`;
  }

  recordResult(text: string): void {
    for (const [id] of text.matchAll(/\b[te]\d+\b/g)) this.returnedIds.add(id);
  }

  /** Throws `TAB_GONE` or `STALE_REF` if `rawInput` contains an id that this window has not returned. */
  validateInput(tool: ToolDefinition, rawInput: unknown): void {
    const staleId = findIds(tool, rawInput).find((id) => !this.returnedIds.has(id));
    if (!staleId) return;
    const message = `${staleId} is not from this window, so the call did not run. ${this.notice}`;
    if (staleId.startsWith('t'))
      throw new LanyardError('TAB_GONE', message, { remedy: 'List the tabs with chrome_tab.' });
    throw new LanyardError('STALE_REF', message, { remedy: 'Take a snapshot.' });
  }
}

/** Returns no ids for invalid input, which the pipeline rejects with its own message. */
function findIds(tool: ToolDefinition, rawInput: unknown): string[] {
  try {
    const input = parseInput(tool, rawInput) as IdFields;
    const tabNumber = /^[@#[]?t?(\d+)\]?$/i.exec(input.tab?.trim() ?? '')?.[1];
    const refs = [input, ...(input.steps ?? [])].flatMap(findRefs);
    return tabNumber ? [`t${tabNumber}`, ...refs] : refs;
  } catch {
    return [];
  }
}

function findRefs({ target, to, next, via = [] }: IdFields): string[] {
  return [target, to, next, ...via].flatMap((rawTarget) => {
    const parsedTarget = rawTarget ? parseTarget(rawTarget) : undefined;
    return parsedTarget && 'ref' in parsedTarget ? [`e${parsedTarget.ref}`] : [];
  });
}
