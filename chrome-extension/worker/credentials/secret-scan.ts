import { resolveWithFallback } from '../../../src/async/promises.ts';
import type { FoundSecret } from '../../../src/protocol/messages/page.ts';
import type { PageReply } from '../../../src/protocol/messages/page-script.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import type { CdpFrame } from '../cdp/frame-tree.ts';
import { sendPageRequest } from '../cdp/page-script-client.ts';

const mainFrameTimeoutMs = 1000;
const childFrameTimeoutMs = 250;

export interface SecretScanResult {
  /** The main frame's title. Undefined if that frame did not respond. */
  title?: string;
  /** The sessions of the frames that did not respond. The tab's own session is the empty string. */
  unscannedSessionIds: string[];
}

/** Scans `readableFrames` for secrets, which accumulate in `attachment.secrets`. */
export async function scanFramesForSecrets(
  attachment: DebuggerAttachment,
  readableFrames: CdpFrame[],
): Promise<SecretScanResult> {
  const { frames } = attachment;
  // A page script also reads the frames of its own origin. A JavaScript dialog blocks all script.
  const scannedFrames = attachment.isDialogOpen
    ? []
    : readableFrames.filter((frame) => frame.pageScriptWorlds.length && !frames.isSameOriginAsParent(frame));
  const scanFrame = (frame: CdpFrame): Promise<PageReply | undefined> => {
    const reply = sendPageRequest(attachment, frame, { method: 'getTitle', params: null });
    return resolveWithFallback(reply, frame.parentId ? childFrameTimeoutMs : mainFrameTimeoutMs, undefined);
  };
  const replies = await Promise.all(scannedFrames.map(scanFrame));
  const mainFrameIndex = scannedFrames.findIndex(({ id }) => id === frames.mainFrameId);
  return {
    title: replies[mainFrameIndex]?.value as string | undefined,
    unscannedSessionIds: scannedFrames
      .filter((_frame, index) => !replies[index])
      .map(({ sessionId = '' }) => sessionId),
  };
}

export async function readCookieSecrets(
  attachment: DebuggerAttachment,
  readableFrames: CdpFrame[],
): Promise<FoundSecret[]> {
  const urls = readableFrames.map(({ url }) => url).filter((url) => url.startsWith('http'));
  const { cookies } = await attachment.send('Network.getCookies', { urls });
  return cookies.map(({ name, value }) => ({ name, value, kind: 'cookie' }));
}
