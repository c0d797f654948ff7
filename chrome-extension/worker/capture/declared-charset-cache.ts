const maxResponseCount = 50;

/**
 * Caches the charset declared by recent responses in owned tabs. `DownloadItem.mime` omits it, and CDP reports no
 * response for a link with a `download` attribute.
 */
export class DeclaredCharsetCache {
  private contentTypes: { url: string; contentType: string }[] = [];

  constructor(isTabOwned: (tabId: number) => boolean) {
    chrome.webRequest.onHeadersReceived.addListener(
      ({ tabId, url, responseHeaders = [] }) => {
        if (!isTabOwned(tabId)) return undefined;
        const contentType = responseHeaders.find(({ name }) => name.toLowerCase() === 'content-type')?.value ?? '';
        this.contentTypes = [{ url, contentType }, ...this.contentTypes.slice(0, maxResponseCount)];
        return undefined;
      },
      { urls: ['<all_urls>'], types: ['main_frame', 'sub_frame', 'other'] },
      ['responseHeaders'],
    );
  }

  /** Returns the `; charset=NAME` parameter that the response or the `data:` URL declared, or the empty string. */
  getCharsetParameter(url: string): string {
    const dataUrlType = /^data:([^,]*)/.exec(url)?.[1];
    const contentType = dataUrlType ?? this.contentTypes.find((response) => response.url === url)?.contentType;
    return /;\s*charset=[^;]+/i.exec(contentType ?? '')?.[0] ?? '';
  }
}
