import { waitWithTimeout } from '../../../src/async/promises.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';

const viewerOrigin = 'chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai';
const retryIntervalMs = 250;
const viewerTimeoutMs = 10_000;

interface MessageTarget {
  postMessage(message: unknown, targetOrigin: string): void;
}

/** The viewer is a frame in the body's closed shadow root or, in older versions of Chrome, an `embed` element. */
function findViewer(): MessageTarget | undefined {
  const frame = chrome.dom.openOrClosedShadowRoot(document.body)?.querySelector('iframe');
  return frame?.contentWindow ?? (document.querySelector('embed') as unknown as MessageTarget | null) ?? undefined;
}

/** Returns the text of the PDF that Chrome's viewer shows, through the viewer's scripting messages. It selects that text. */
export async function readPdfViewerText(): Promise<string> {
  let text: string | undefined;
  const requestText = (): void => {
    for (const type of ['selectAll', 'getSelectedText']) findViewer()?.postMessage({ type }, '*');
  };
  await waitWithTimeout((onDone) => {
    const onMessage = ({ origin, data }: MessageEvent<{ type?: string; selectedText: string } | null>): void => {
      if (origin !== viewerOrigin || data?.type !== 'getSelectedTextReply') return;
      text = data.selectedText;
      onDone();
    };
    addEventListener('message', onMessage);
    requestText();
    // The viewer drops messages that arrive before it has started.
    const retryTimer = setInterval(requestText, retryIntervalMs);
    return () => {
      clearInterval(retryTimer);
      removeEventListener('message', onMessage);
    };
  }, viewerTimeoutMs);
  if (text !== undefined) return text;
  throw new LanyardError('TIMEOUT', `Chrome's PDF viewer did not return the text within ${viewerTimeoutMs} ms.`);
}
