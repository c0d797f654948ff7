import { createHash } from 'node:crypto';
import type { DownloadInfo } from '../protocol/messages/companion.ts';
import { SerialQueue } from '../async/promises.ts';
import type { AgentDownload } from './tabs/unreported-event-queue.ts';
import type { Tab } from './tabs/tab.ts';
import type { TabOwner } from './tabs/tab-owner.ts';
import type { TabRegistry } from './tabs/tab-registry.ts';

/** One chat, MCP client or CDP client. */
export class Agent implements TabOwner {
  readonly pendingNotes: string[] = [];
  readonly downloads: AgentDownload[] = [];
  /** Serializes tab creation, so that concurrent calls without a current tab open only one. */
  readonly openTabQueue = new SerialQueue();
  lastCallAt = 0;
  /** Not reset with `downloads`, so that an id from an earlier lease never refers to another file. */
  private downloadCount = 0;
  /** Identifies the downloads of earlier leases, whose state changes Chrome keeps reporting. */
  private readonly erasedDownloadHashes = new Set<string>();

  constructor(
    readonly id: string,
    readonly name: string,
    private readonly tabs: Pick<TabRegistry, 'getCurrentTab'>,
  ) {}

  /** The tab of a call that has no `tab` input. */
  get currentTab(): Tab | undefined {
    return this.tabs.getCurrentTab(this);
  }

  recordDownload(info: DownloadInfo): AgentDownload | undefined {
    if (this.erasedDownloadHashes.has(hashDownload(info))) return undefined;
    const knownDownload = this.downloads.find(
      ({ downloadId, url }) => downloadId === info.downloadId && url === info.url,
    );
    if (knownDownload) return knownDownload.state === info.state ? undefined : Object.assign(knownDownload, info);
    const download = { id: `d${++this.downloadCount}`, ...info };
    this.downloads.push(download);
    return download;
  }

  /** Erases `downloads`. The downloaded files belong to the user and are not deleted. */
  eraseLeaseData(): void {
    for (const download of this.downloads.splice(0)) this.erasedDownloadHashes.add(hashDownload(download));
  }
}

function hashDownload({ downloadId, url }: DownloadInfo): string {
  return createHash('sha256').update(`${downloadId} ${url}`).digest('hex');
}
