import { TypedEmitter } from '../../async/emitter.ts';
import { ActionContext } from '../../browser/actions/action-context.ts';
import { truncateText } from '../../text/truncate.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { assertOperationAllowed } from '../../protocol/rules/lease.ts';
import { createErrorOutput } from '../../results/error-output.ts';
import type { ToolOutput, ToolResult } from '../../results/tool-output.ts';
import { renderResult } from '../../results/render-result.ts';
import { formatDuration } from '../../safety/lease/duration.ts';
import type { Redactor } from '../../safety/redaction/redactor.ts';
import type { ActivityLog, ToolCallRecord } from './activity-log.ts';
import type { ToolCall, ToolServices } from './tool-call.ts';
import { parseInput, tryParseJson } from './tool-input.ts';
import type { ToolDefinition } from './tool-definition.ts';

export interface ToolCaller {
  id: string;
  name: string;
  /** The setting that limits the size of this caller's results. */
  budgetSetting: 'resultBytes' | 'mcp.resultBytes';
}

export interface FinishedCall {
  record: ToolCallRecord;
  action: ActionContext;
  error?: LanyardError;
}

/** Results report the remaining lease time once it is below this threshold. */
export const leaseWarningThresholdMs = 2 * 60_000;
const minBudgetBytes = 500;
const maxRecordedLength = 4000;

/** A `JSON.stringify` replacer that redacts a step's text and values, also in steps sent as valid or malformed JSON. */
function redactStepText(key: string, rawValue: unknown): unknown {
  const value = tryParseJson(rawValue);
  const isMalformedJson = typeof value === 'string' && /\b(text|values?)\W{0,2}:/i.test(value);
  return isMalformedJson || /^\s*(text|values?)\s*$/i.test(key) ? '[redacted]' : value;
}

/** Returns an empty string if `rawInput` is nested too deeply for `JSON.stringify`. */
function serializeInput(rawInput: unknown, replacer?: (key: string, value: unknown) => unknown): string {
  try {
    return JSON.stringify(rawInput ?? {}, replacer);
  } catch {
    return '';
  }
}

/** Truncates `text` before redaction too, which bounds the redactor's work on a large input. */
function redactAndTruncate(text: string, redactor: Redactor): string {
  return redactor.redact(truncateText(text, maxRecordedLength * 2)).slice(0, maxRecordedLength);
}

/** The entry point for every tool call: validates the input, checks the lease, runs the tool and renders its result. */
export class ToolPipeline {
  readonly callFinished = new TypedEmitter<FinishedCall>();

  constructor(
    readonly tools: ToolDefinition[],
    private readonly services: ToolServices,
    private readonly activity: ActivityLog,
  ) {}

  /**
   * Returns the plain text that chat shows before a call runs. For invalid input it returns the tool's title, because
   * `callTool` reports the error.
   */
  previewCall(toolName: string, rawInput: unknown): { progress: string; approval?: string } {
    const { redactor } = this.services;
    try {
      const tool = this.getTool(toolName);
      const input = parseInput(tool, rawInput);
      return {
        progress: redactAndTruncate(tool.formatProgress(input), redactor),
        approval: tool.formatApproval?.(input, this.services),
      };
    } catch {
      return { progress: this.tools.find((tool) => tool.name === toolName)?.title ?? toolName };
    }
  }

  /** Never rejects: an error is returned as a result with `error` set. */
  async callTool(
    caller: ToolCaller,
    toolName: string,
    rawInput: unknown,
    cancelSignal?: AbortSignal,
  ): Promise<ToolResult> {
    const { browser, lease, redactor, captures, readSetting } = this.services;
    const startTime = performance.now();
    const agent = browser.getOrCreateAgent(caller.id, caller.name);
    agent.lastCallAt = Date.now();
    const record = this.activity.startRecord({
      agentId: agent.id,
      agentName: agent.name,
      tool: toolName,
      input: '',
      summary: this.previewCall(toolName, rawInput).progress,
    });

    const controller = new AbortController();
    const { signal } = controller;
    const leaseSignal = this.tools.find((tool) => tool.name === toolName)?.access !== 'open' ? lease.signal : undefined;
    const abortCall = (): void =>
      controller.abort(
        leaseSignal?.aborted ? leaseSignal.reason : new LanyardError('CANCELLED', 'The call was cancelled.'),
      );
    if (cancelSignal?.aborted) abortCall();
    for (const source of [cancelSignal, leaseSignal]) source?.addEventListener('abort', abortCall);

    const budgetBytes = Math.max(minBudgetBytes, Number(readSetting(caller.budgetSetting)) || 0);
    const action = new ActionContext(signal);
    const call = { ...this.services, agent, agentId: agent.id, budgetBytes, action, signal: action.signal };
    const output = await this.runTool(toolName, rawInput, call).catch(createErrorOutput);
    const leaseWarning =
      leaseSignal &&
      lease.remainingMs > 0 &&
      lease.remainingMs < leaseWarningThresholdMs &&
      `The lease ends in ${formatDuration(lease.remainingMs)}.`;
    const header = [output.header, ...(leaseSignal ? agent.pendingNotes.splice(0) : [])].filter(Boolean).join('\n');
    const footer = [output.footer, leaseWarning].filter(Boolean).join('\n');
    const inputJson = serializeInput(rawInput);
    const renderContext = { agentId: agent.id, tool: toolName, budgetBytes, captures, redactor, signal, inputJson };
    const result = await action.runPhase('render', () => renderResult({ ...output, header, footer }, renderContext));
    for (const source of [cancelSignal, leaseSignal]) source?.removeEventListener('abort', abortCall);

    // Record the input last, after the call has registered its secrets. The input of a failed call may contain a secret
    // that reached no field and so was never registered.
    const replacer = result.error ? redactStepText : undefined;
    const input = redactAndTruncate(serializeInput(rawInput, replacer), redactor);
    const { text, images, error } = result;
    this.activity.updateRecord(record, {
      input,
      durationMs: performance.now() - startTime,
      text,
      byteCount: Buffer.byteLength(text),
      imageCount: images.length,
      error,
    });
    this.callFinished.emit({ record, action, error: output.error });
    return result;
  }

  private getTool(toolName: string): ToolDefinition {
    const tool = this.tools.find((candidate) => candidate.name === toolName);
    if (!tool) throw new LanyardError('INVALID_INPUT', `There is no tool ${toolName.slice(0, 80)}.`);
    return tool;
  }

  private async runTool(toolName: string, rawInput: unknown, call: ToolCall): Promise<ToolOutput> {
    const tool = this.getTool(toolName);
    const input = parseInput(tool, rawInput);
    if (tool.access !== 'open') assertOperationAllowed(call.lease.requireGrant(), tool.access);
    call.signal.throwIfAborted();
    return tool.run(input, call);
  }
}
