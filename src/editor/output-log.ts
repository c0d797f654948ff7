import type * as vscode from 'vscode';
import type { Lanyard } from '../lanyard.ts';
import type { PhaseRecord } from '../browser/actions/action-context.ts';
import { formatStackTrace } from '../protocol/rpc/errors.ts';
import type { FinishedCall } from '../tools/pipeline/tool-pipeline.ts';
import { describeConnection, describeLease } from './lease/status-text.ts';

function formatPhase({ name, startMs, durationMs }: PhaseRecord): string {
  const duration = durationMs === undefined ? 'pending' : `${durationMs.toFixed(1)} ms`;
  return `${startMs.toFixed(1).padStart(9)} ms ${duration.padStart(10)}  ${name}`;
}

/**
 * Logs calls and lease changes, and at the level Debug each call's phases and stack trace. VS Code keeps logs on disk
 * after the lease, so no input, URL or page text is logged.
 */
export function startOutputLog(lanyard: Lanyard, log: vscode.LogOutputChannel): vscode.Disposable {
  const { lease, profiles, pipeline, redactor } = lanyard;
  const writeLine = (line: string): void => log.info(redactor.redact(line).replace(/\s+/g, ' '));
  let connectionText = describeConnection(lanyard);

  function logConnection(): void {
    const previousText = connectionText;
    connectionText = describeConnection(lanyard);
    if (connectionText !== previousText) writeLine(connectionText);
  }

  function logCall({ record, action, error }: FinishedCall): void {
    const { agentName, tool, durationMs = 0, byteCount } = record;
    const outcome = record.error ?? 'ok';
    writeLine(`${agentName}: ${tool.slice(0, 80)} ${outcome} in ${Math.round(durationMs)} ms, ${byteCount} bytes`);
    log.debug([`Action ${action.id} (start, duration, phase):`, ...action.phases.map(formatPhase)].join('\n'));
    if (error)
      log[error.code === 'INTERNAL' ? 'error' : 'debug'](
        `Action ${action.id}: ${formatStackTrace(error)}\nInput state: ${action.inputState}`,
      );
  }

  const unsubscribers = [
    profiles.changes.on(logConnection),
    pipeline.callFinished.on(logCall),
    lease.changes.on(() => writeLine(describeLease(lanyard))),
    lease.ended.on((endReason) => writeLine(`Lease ${endReason}.`)),
  ];
  return { dispose: () => unsubscribers.forEach((unsubscribe) => unsubscribe()) };
}
