import { truncateText } from '../../../src/text/truncate.ts';

/** Chrome opens these URLs in another application, after a dialog that blocks the tab's input until it is closed. */
function isExternalProtocol(url: string): boolean {
  return !/^(https?|about|data|blob|javascript|chrome-extension):|^$/.test(url);
}

/**
 * Blocks navigations to external protocols while `shouldBlock` returns true, since Chrome's request rules do not apply
 * to them. Returns a function that removes iframes with such a URL from `addedNodes`.
 */
export function blockExternalProtocols(shouldBlock: () => boolean): (addedNodes: Iterable<Node>) => void {
  const logBlockedUrl = (url: string): void =>
    console.error(`Lanyard refused ${truncateText(url, 100)} (BLOCKED_URL): only http and https pages can be used.`);
  navigation.addEventListener('navigate', (event) => {
    if (!shouldBlock() || !isExternalProtocol(event.destination.url)) return;
    event.preventDefault();
    logBlockedUrl(event.destination.url);
  });
  return (addedNodes) => {
    for (const node of shouldBlock() ? addedNodes : []) {
      if (!(node instanceof HTMLIFrameElement) || !isExternalProtocol(node.src)) continue;
      node.remove();
      logBlockedUrl(node.src);
    }
  };
}
