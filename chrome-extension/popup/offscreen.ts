/**
 * Keeps a port to the service worker open. The port disconnects when the worker stops, and reconnecting restarts the
 * worker much sooner than an alarm could.
 */
function connectKeepAlivePort(): void {
  // `lastError` means that no worker could be started, so an immediate retry would be a busy loop.
  chrome.runtime
    .connect()
    .onDisconnect.addListener(() => setTimeout(connectKeepAlivePort, chrome.runtime.lastError ? 1000 : 0));
}

connectKeepAlivePort();
