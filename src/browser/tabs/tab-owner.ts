import type { DownloadInfo } from '../../protocol/messages/companion.ts';
import type { AgentDownload } from './unreported-event-queue.ts';

/** The members of an `Agent` that its tabs depend on. */
export interface TabOwner {
  readonly id: string;
  readonly name: string;
  /** Messages to include in the agent's next result, such as that one of its tabs has closed. */
  readonly pendingNotes: string[];
  readonly downloads: readonly AgentDownload[];
  /** Adds or updates a download. Returns undefined if its state is unchanged, or it started under an earlier lease. */
  recordDownload(info: DownloadInfo): AgentDownload | undefined;
  eraseLeaseData(): void;
}
