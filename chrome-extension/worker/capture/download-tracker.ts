import type { DownloadInfo } from '../../../src/protocol/messages/companion.ts';
import { DeclaredCharsetCache } from './declared-charset-cache.ts';
import type { TabOwnershipRegistry } from '../tabs/tab-ownership-registry.ts';

const matchTimeoutMs = 30_000;

function getDownloadState({ state, filename, danger }: chrome.downloads.DownloadItem): DownloadInfo['state'] {
  if (state === 'complete') return 'done';
  if (state === 'interrupted') return 'failed';
  const isAwaitingUser = !filename || !['safe', 'accepted'].includes(danger);
  return isAwaitingUser ? 'asking' : 'running';
}

function toDownloadInfo(item: chrome.downloads.DownloadItem, charsetParameter: string): DownloadInfo {
  const { id, finalUrl, filename, mime, error } = item;
  return {
    downloadId: id,
    url: finalUrl.slice(0, 500),
    state: getDownloadState(item),
    path: filename,
    mimeType: mime + charsetParameter,
    error,
  };
}

/** A `DownloadItem` has no tab id, so downloads are matched by URL to those that owned tabs started. */
export class DownloadTracker {
  private expectedDownloads: { tabId: number; url: string; expectedAt: number }[] = [];
  private readonly tabIdsByDownloadId = new Map<number, number>();

  private readonly charsets = new DeclaredCharsetCache((tabId) => !!this.ownerships.findOwnerConnection(tabId));

  constructor(private readonly ownerships: TabOwnershipRegistry) {}

  async expectDownload(tabId: number, url: string): Promise<void> {
    this.expectedDownloads = [
      ...this.expectedDownloads.filter(({ expectedAt }) => Date.now() - expectedAt < matchTimeoutMs),
      { tabId, url, expectedAt: Date.now() },
    ];
    const recentItems = await chrome.downloads.search({ startedAfter: new Date(Date.now() - 1000).toISOString() });
    for (const item of recentItems) if (!this.tabIdsByDownloadId.has(item.id)) this.reportDownload(item);
  }

  async onDownloadChanged(id: number): Promise<void> {
    if (!this.expectedDownloads.length && !this.tabIdsByDownloadId.has(id)) return;
    for (const item of await chrome.downloads.search({ id })) this.reportDownload(item);
  }

  private reportDownload(item: chrome.downloads.DownloadItem): void {
    if (!this.tabIdsByDownloadId.has(item.id)) {
      // Chrome truncates long `data:` URLs.
      const matchesItemUrl = (url: string): boolean =>
        [item.url, item.finalUrl].some((itemUrl) => itemUrl.slice(0, 1000) === url.slice(0, 1000));
      const match = this.expectedDownloads.find(
        ({ url, expectedAt }) => matchesItemUrl(url) && Date.now() - expectedAt < matchTimeoutMs,
      );
      if (!match) return;
      this.expectedDownloads = this.expectedDownloads.filter(
        ({ url, tabId }) => !matchesItemUrl(url) || tabId !== match.tabId,
      );
      this.tabIdsByDownloadId.set(item.id, match.tabId);
    }
    const tabId = this.tabIdsByDownloadId.get(item.id) ?? -1;
    this.ownerships
      .findOwnerConnection(tabId)
      ?.sendNotification('onDownloadChanged', {
        tabId,
        download: toDownloadInfo(item, this.charsets.getCharsetParameter(item.finalUrl)),
      });
  }
}
