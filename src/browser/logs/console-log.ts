import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../protocol/messages/companion.ts';
import { secretCharClass } from '../../text/truncate.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import type { ScriptReference } from '../../protocol/messages/scripts.ts';
import { truncateWithLength, BoundedLog } from './bounded-log.ts';
import { ScriptRegistry } from './sources/script-registry.ts';

export interface ConsoleStackFrame {
  name: string;
  url: string;
  /** `line` and `column` are 1-based. */
  line: number;
  column: number;
  script: ScriptReference;
}

export interface ConsoleEntry {
  level: 'debug' | 'log' | 'warning' | 'error';
  /** Whether the entry is an uncaught exception or an unhandled rejection. */
  isUncaught: boolean;
  text: string;
  stack: ConsoleStackFrame[];
  /** The number of consecutive occurrences. */
  count: number;
  timestamp: number;
  /** The CDP session of its frame, if that frame is in another process. */
  sessionId?: string;
}

const maxTextLength = 20_000;
const levelsByType: Record<string, ConsoleEntry['level']> = {
  error: 'error',
  assert: 'error',
  warning: 'warning',
  debug: 'debug',
  verbose: 'debug',
};

export class ConsoleLog extends BoundedLog<ConsoleEntry> {
  readonly errorLogged = new TypedEmitter<ConsoleEntry>();
  /** Chrome replays a page's earlier messages on every attachment. Those up to this timestamp are already recorded. */
  private replayedUntil = 0;
  private latestTimestamp = 0;
  private readonly scripts = new ScriptRegistry();

  isError({ level }: ConsoleEntry): boolean {
    return level === 'error';
  }

  handleAttach(): void {
    this.replayedUntil = this.latestTimestamp;
    this.scripts.resetDocument();
  }

  handleEvent(event: CdpEvent): void {
    const { method, params, sessionId } = event;
    this.scripts.handleEvent(event);
    const toStackFrames = (trace?: Protocol.Runtime.StackTrace): ConsoleStackFrame[] =>
      parseStack(trace, this.scripts, sessionId);
    if (method === 'Runtime.consoleAPICalled' && !/^(clear|endGroup)$/.test(params.type)) {
      this.recordMessage(
        params.type,
        false,
        formatConsoleArguments(params.args),
        toStackFrames(params.stackTrace),
        params.timestamp,
        sessionId,
      );
    } else if (method === 'Runtime.exceptionThrown') {
      const {
        text,
        exception,
        stackTrace,
        scriptId = '',
        url = '',
        lineNumber,
        columnNumber,
      } = params.exceptionDetails;
      const stack = toStackFrames(
        stackTrace ?? { callFrames: [{ functionName: '', scriptId, url, lineNumber, columnNumber }] },
      );
      this.recordMessage(
        'error',
        true,
        exception ? `${/^Uncaught( \(in promise\))?/.exec(text)?.[0] ?? text} ${formatRemoteObject(exception)}` : text,
        stack,
        params.timestamp,
        sessionId,
      );
    } else if (method === 'Log.entryAdded' && (params.entry.source !== 'network' || !params.entry.networkRequestId)) {
      this.recordMessage(
        params.entry.level,
        false,
        params.entry.text,
        toStackFrames(params.entry.stackTrace),
        params.entry.timestamp,
        sessionId,
      );
    }
  }

  private recordMessage(
    type: string,
    isUncaught: boolean,
    fullText: string,
    stack: ConsoleStackFrame[],
    timestamp: number,
    sessionId?: string,
  ): void {
    if (timestamp <= this.replayedUntil) return stack.forEach(({ script }) => this.scripts.restoreScriptId(script));
    this.latestTimestamp = Math.max(this.latestTimestamp, timestamp);
    const level = levelsByType[type] ?? 'log';
    const text = truncateWithLength(fullText, maxTextLength);
    const entry = { level, isUncaught, text, stack, count: 1, timestamp, sessionId };
    const lastEntry = this.entries.at(-1);
    const isRepeat =
      lastEntry?.text === text &&
      lastEntry.level === level &&
      (level !== 'error' || isSameLocation(lastEntry.stack[0], stack[0]));
    if (isRepeat) lastEntry.count++;
    else this.add(entry);
    if (level === 'error') this.errorLogged.emit(entry);
  }
}

function isSameLocation(frame?: ConsoleStackFrame, otherFrame?: ConsoleStackFrame): boolean {
  return frame?.script === otherFrame?.script && frame?.line === otherFrame?.line;
}

function parseStack(
  trace: Protocol.Runtime.StackTrace | undefined,
  scripts: ScriptRegistry,
  sessionId: string | undefined,
): ConsoleStackFrame[] {
  return (trace?.callFrames ?? [])
    .filter(({ url }) => url && url !== 'lanyard-hook')
    .slice(0, 10)
    .map(({ functionName, scriptId, url, lineNumber, columnNumber }) => ({
      name: functionName,
      url,
      line: lineNumber + 1,
      column: columnNumber + 1,
      script: scripts.getScript(scriptId, url, sessionId),
    }));
}

/** Formats the arguments of a console call, and applies format specifiers such as `%s`. */
function formatConsoleArguments([firstArgument, ...remainingArguments]: Protocol.Runtime.RemoteObject[]): string {
  if (!firstArgument) return '';
  const substituteDirective = (directive: string): string => {
    const argument = remainingArguments.shift();
    if (!argument) return directive;
    return directive === '%c' ? '' : formatRemoteObject(argument);
  };
  const formattedFirstArgument =
    firstArgument.type === 'string'
      ? formatRemoteObject(firstArgument).replace(/%[sdifoOc]/g, substituteDirective)
      : formatRemoteObject(firstArgument);
  return [formattedFirstArgument, ...remainingArguments.map(formatRemoteObject)].join(' ');
}

function formatRemoteObject({ type, subtype, value, description, preview }: Protocol.Runtime.RemoteObject): string {
  if (subtype === 'error') return (description ?? '').replace(/\n\s+at [^]*/, '');
  if (preview && subtype !== 'node' && subtype !== 'date' && subtype !== 'regexp') return formatObjectPreview(preview);
  return type === 'undefined' ? type : (description ?? String(value));
}

/**
 * Chrome elides the middle of a long string in a preview. Removes the partial tokens around the ellipsis, because the
 * redactor would not recognize the fragments of a secret.
 */
export function trimPartialTokens(preview: string): string {
  return preview.length < 100 ? preview : preview.replace(new RegExp(`${secretCharClass}*…${secretCharClass}*`), '…');
}

function formatObjectPreview({
  type,
  subtype,
  description = '',
  properties,
  entries,
  overflow,
}: Protocol.Runtime.ObjectPreview): string {
  if (type !== 'object') return type === 'string' ? JSON.stringify(trimPartialTokens(description)) : description;
  const isArray = subtype === 'array' || subtype === 'typedarray';
  const formattedMembers =
    entries?.map(({ key, value }) => (key ? `${formatObjectPreview(key)} => ` : '') + formatObjectPreview(value)) ??
    properties.map(
      ({ name, type: propertyType, value = '' }) =>
        (isArray ? '' : `${JSON.stringify(name)}: `) +
        (propertyType === 'string' ? JSON.stringify(trimPartialTokens(value)) : value),
    );
  const memberText = [...formattedMembers, ...(overflow ? ['…'] : [])].join(', ');
  if (isArray) return `[${memberText}]`;
  const classPrefix = description === 'Object' ? '' : `${description} `;
  return `${classPrefix}{${memberText}}`;
}
