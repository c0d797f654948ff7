import type { Protocol } from 'devtools-protocol';
import { SerialQueue } from '../../../src/async/promises.ts';
import type { ScriptReference } from '../../../src/protocol/messages/scripts.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';

export interface RunningScript {
  text: string;
  startLine: number;
  sourceMapUrl?: string;
}

/** Each read disables the Debugger domain at its end, so the reads of one attachment must not overlap. */
const readQueues = new WeakMap<DebuggerAttachment, SerialQueue>();

/** The Debugger domain slows a page down, so it is enabled only for this read. */
async function readWithDebugger(
  attachment: DebuggerAttachment,
  scriptId: string,
  { url, sessionId }: ScriptReference,
): Promise<RunningScript | undefined> {
  let metadata: Protocol.Debugger.ScriptParsedEvent | undefined;
  const removeListener = attachment.events.on((event) => {
    if (event?.method !== 'Debugger.scriptParsed' || event.sessionId !== sessionId) return;
    if (event.params.scriptId === scriptId) metadata = event.params;
  });
  try {
    // Otherwise a `debugger` statement would pause the page.
    await attachment.send('Debugger.setSkipAllPauses', { skip: true }, sessionId);
    // Each command is awaited: Chrome lets `Debugger.getScriptSource` overtake `Debugger.enable`.
    await attachment.send('Debugger.enable', {}, sessionId);
    const { scriptSource } = await attachment.send('Debugger.getScriptSource', { scriptId }, sessionId);
    if (metadata?.url !== url) return undefined;
    return { text: scriptSource, startLine: metadata.startLine, sourceMapUrl: metadata.sourceMapURL };
  } finally {
    removeListener();
    await attachment.send('Debugger.disable', undefined, sessionId);
  }
}

/** Reads a script from V8. Returns undefined if V8 has collected it, or its document has been unloaded. */
export async function readRunningScript(
  attachment: DebuggerAttachment,
  script: ScriptReference,
): Promise<RunningScript | undefined> {
  const { scriptId } = script;
  if (!scriptId) return undefined;
  const queue = readQueues.get(attachment) ?? new SerialQueue();
  readQueues.set(attachment, queue);
  return queue.run(() => readWithDebugger(attachment, scriptId, script)).catch(() => undefined);
}
