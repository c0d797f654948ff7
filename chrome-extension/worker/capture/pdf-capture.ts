import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import type { FetchPauseEvent } from '../cdp/fetch-interceptor.ts';
import type { MultiplexerClient, CdpMultiplexer } from '../cdp/cdp-multiplexer.ts';

const clientId = 'pdf-capture';
const patterns = [{ resourceType: 'Document', requestStage: 'Response' }];
const maxPdfBytes = 25 * 2 ** 20;

export interface CapturedPdf {
  loaderId?: string;
  base64: string;
}

/**
 * Captures the response body of the PDF in a tab's main frame. Chrome streams it to its viewer without storing it, and
 * a second request could return another document or repeat a POST.
 */
class PdfCapture implements MultiplexerClient {
  private isEnabled = false;
  private mainRequestId?: string;

  /** `tabState` outlives the attachment, which Chrome ends when the viewer's frame loads. */
  constructor(
    private readonly multiplexer: CdpMultiplexer,
    private readonly tabState: { pdf?: CapturedPdf },
  ) {}

  /**
   * The capture is disabled from a failed navigation until the next successful one. The error page may be a security
   * warning, during which Chrome rejects every command, so a paused response would block the user's Proceed.
   */
  setEnabled(isEnabled: boolean): void {
    if (isEnabled === this.isEnabled) return;
    this.isEnabled = isEnabled;
    const command = isEnabled
      ? { method: 'Fetch.enable', params: { patterns } }
      : { method: 'Fetch.disable', params: {} };
    this.multiplexer.send(clientId, command).catch(ignoreError);
  }

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    if (sessionId) return;
    if (method === 'Network.requestWillBeSent' && params.type === 'Document' && this.isMainFrame(params.frameId))
      this.mainRequestId = params.requestId;
    if (method === 'Network.loadingFailed' && params.requestId === this.mainRequestId && !params.canceled)
      this.setEnabled(false);
    if (method !== 'Page.frameNavigated' || params.frame.parentId) return;
    if (params.frame.loaderId !== this.tabState.pdf?.loaderId) this.tabState.pdf = undefined;
    this.setEnabled(!params.frame.unreachableUrl);
  }

  offerPausedRequest({ method, params }: FetchPauseEvent): boolean {
    if (method !== 'Fetch.requestPaused' || !this.isMainFrame(params.frameId)) return false;
    // Unlike `Network.loadingFailed`, this pause guarantees that the error page has not committed yet.
    if (params.responseErrorReason && params.responseErrorReason !== 'Aborted')
      queueMicrotask(() => this.setEnabled(false));
    if (!isInlinePdf(params)) return false;
    this.captureBody(params).catch(ignoreError);
    return true;
  }

  private isMainFrame(frameId: string | undefined): boolean {
    return frameId === this.multiplexer.attachment.frames.mainFrameId;
  }

  private async captureBody({ requestId, networkId }: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    const sendCommand = (method: string): Promise<unknown> =>
      this.multiplexer.send(clientId, { method, params: { requestId } });
    try {
      const { body } = (await sendCommand('Fetch.getResponseBody')) as Protocol.Fetch.GetResponseBodyResponse;
      if (body.length * 0.75 <= maxPdfBytes) this.tabState.pdf = { loaderId: networkId, base64: body };
    } finally {
      await sendCommand('Fetch.continueResponse');
    }
  }
}

export function startPdfCapture(multiplexer: CdpMultiplexer, tabState: { pdf?: CapturedPdf }): void {
  const capture = new PdfCapture(multiplexer, tabState);
  multiplexer.clients.set(clientId, capture);
  capture.setEnabled(true);
}

function isInlinePdf({ responseHeaders = [] }: Protocol.Fetch.RequestPausedEvent): boolean {
  const getHeader = (name: string): string =>
    responseHeaders.find((header) => header.name.toLowerCase() === name)?.value.toLowerCase() ?? '';
  return (
    getHeader('content-type').startsWith('application/pdf') &&
    !getHeader('content-disposition').startsWith('attachment') &&
    Number(getHeader('content-length')) <= maxPdfBytes
  );
}
