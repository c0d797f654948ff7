import { truncateText } from '../../text/truncate.ts';

const maxEntryCount = 1000;

export function truncateWithLength(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${truncateText(text, maxLength)} (${text.length} characters)`;
}

/** The newest `maxEntryCount` entries of a console or network log, preceded by up to `maxEntryCount` older errors. */
export abstract class BoundedLog<Entry extends object> {
  entries: Entry[] = [];
  droppedCount = 0;
  /** The number of errors included in `droppedCount`. */
  droppedErrorCount = 0;
  /** The length of the prefix of `entries` that contains the older errors. */
  private retainedErrorCount = 0;
  private droppedEntries = new WeakSet<Entry>();

  abstract isError(entry: Entry): boolean;

  add(entry: Entry): void {
    const recentCount = this.entries.push(entry) - this.retainedErrorCount;
    if (recentCount <= maxEntryCount) return;
    const [oldestEntry] = this.entries.splice(this.retainedErrorCount, 1) as [Entry];
    if (this.isError(oldestEntry)) return this.retainError(oldestEntry);
    this.droppedCount++;
    this.droppedEntries.add(oldestEntry);
  }

  clear(): void {
    this.entries = [];
    this.droppedCount = 0;
    this.droppedErrorCount = 0;
    this.retainedErrorCount = 0;
    this.droppedEntries = new WeakSet();
  }

  /** Reinserts `entry` if it was dropped before it became an error. */
  protected restoreError(entry: Entry): void {
    if (!this.droppedEntries.delete(entry)) return;
    this.droppedCount--;
    this.retainError(entry);
  }

  private retainError(entry: Entry): void {
    this.entries.splice(this.retainedErrorCount, 0, entry);
    if (this.retainedErrorCount < maxEntryCount) {
      this.retainedErrorCount++;
      return;
    }
    this.entries.shift();
    this.droppedCount++;
    this.droppedErrorCount++;
  }
}
