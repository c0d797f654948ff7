import type { DownloadInfo } from '../../protocol/messages/companion.ts';
import type { ConsoleEntry } from '../logs/console-log.ts';
import type { NetworkLogEntry } from '../logs/network-log.ts';

export interface AgentDownload extends DownloadInfo {
  /** Such as `d1`. */
  id: string;
}

/** An event in a tab that has not been reported to its agent. */
export type UnreportedEvent =
  | { kind: 'error'; entry: ConsoleEntry; count: number }
  | { kind: 'request'; request: NetworkLogEntry; count: number }
  | { kind: 'download'; download: AgentDownload }
  | { kind: 'note'; text: string };

const maxEventsPerKind = 5;

export class UnreportedEventQueue {
  private events = new Map<string, UnreportedEvent>();
  private omittedCount = 0;

  addConsoleError(entry: ConsoleEntry): void {
    this.addOrIncrement(`error ${entry.text}`, { kind: 'error', entry, count: 1 });
  }

  addFailedRequest(request: NetworkLogEntry): void {
    this.addOrIncrement(`request ${request.signature} ${request.response?.status}`, {
      kind: 'request',
      request,
      count: 1,
    });
  }

  addDownload(download: AgentDownload): void {
    this.events.set(download.id, { kind: 'download', download });
  }

  addNote(text: string): void {
    if (this.events.size < 50) this.events.set(text, { kind: 'note', text });
  }

  /** Drains the queue. `omittedCount` is the number of errors and failed requests beyond `maxEventsPerKind`. */
  takeEvents(): { events: UnreportedEvent[]; omittedCount: number } {
    const batch = { events: [...this.events.values()], omittedCount: this.omittedCount };
    this.events = new Map();
    this.omittedCount = 0;
    return batch;
  }

  private addOrIncrement(key: string, event: UnreportedEvent): void {
    const existingEvent = this.events.get(key);
    if (existingEvent && 'count' in existingEvent) existingEvent.count++;
    else if ([...this.events.values()].filter(({ kind }) => kind === event.kind).length < maxEventsPerKind)
      this.events.set(key, event);
    else this.omittedCount++;
  }
}
