import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../protocol/messages/companion.ts';

const startTimeoutMs = 1200;
/** Downloads within this interval form one series, of which Chrome allows only the first without a prompt. */
const seriesTimeoutMs = 10_000;

interface DownloadRequest {
  url: string;
  /** The content is local or has started to arrive, so a slow server cannot explain a delay. */
  hasContent: boolean;
}

export interface OverdueDownloads {
  count: number;
  /** False if a slow server may be the cause. */
  isHeld: boolean;
}

/** Detects downloads that a page requested and that Chrome did not start. Chrome emits no event when it holds one. */
export class DownloadRequestTracker {
  private requests: DownloadRequest[] = [];
  private lastStartAt = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly onOverdue: (overdue: OverdueDownloads) => void) {}

  get isPending(): boolean {
    return this.requests.length > 0;
  }

  handleEvent({ method, params }: CdpEvent): void {
    if (method === 'Lanyard.pageSignal' && params.signal.kind === 'downloadRequest') {
      const { url } = params.signal;
      this.addRequest({ url, hasContent: /^(blob|data):/.test(url) });
    }
    if (method === 'Network.responseReceived' && params.type === 'Document' && isAttachment(params.response))
      this.addRequest({ url: params.response.url, hasContent: true });
    if (method === 'Page.downloadWillBegin') {
      // After a redirect the URL differs from the requested one.
      const index = this.requests.findIndex(({ url }) => params.url.startsWith(url));
      this.requests.splice(Math.max(index, 0), 1);
      this.lastStartAt = Date.now();
    }
  }

  clear(): void {
    clearTimeout(this.timer);
    this.requests = [];
  }

  private addRequest(request: DownloadRequest): void {
    this.requests.push(request);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.reportOverdue(), startTimeoutMs).unref();
  }

  private reportOverdue(): void {
    const { requests } = this;
    this.requests = [];
    const isInDownloadSeries = Date.now() - this.lastStartAt < seriesTimeoutMs;
    const isHeld = isInDownloadSeries || requests.some(({ hasContent }) => hasContent);
    if (requests.length) this.onOverdue({ count: requests.length, isHeld });
  }
}

function isAttachment({ status, headers }: Protocol.Network.Response): boolean {
  const disposition = Object.entries(headers).find(([name]) => name.toLowerCase() === 'content-disposition')?.[1];
  return status === 200 && /^\s*attachment/i.test(disposition ?? '');
}
