import type { CdpEvent, CdpParams, CdpReply } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import { isLoopback } from '../../../src/protocol/rules/urls.ts';
import { encodeBlobAsBase64 } from './base64.ts';

const maxVersionCount = 10_000;

interface ResponseBodyReader {
  send(
    method: 'Network.getResponseBody',
    params: CdpParams<'Network.getResponseBody'>,
    sessionId?: string,
  ): Promise<CdpReply<'Network.getResponseBody'>>;
}

/** A page decodes a script that declares no charset with its document's encoding, so only ASCII is comparable. */
export function removeNonAscii(text: string): string {
  return text.replace(/\P{ASCII}+/gu, '');
}

async function computeDigest(text: string): Promise<string> {
  const bytes = new TextEncoder().encode(removeNonAscii(text));
  return encodeBlobAsBase64(new Blob([await crypto.subtle.digest('SHA-256', bytes)]));
}

function findValidator(getHeader: (name: string) => string | null | undefined): string | undefined {
  const lastModified = getHeader('last-modified');
  return getHeader('etag') ?? (lastModified ? `${lastModified} ${getHeader('content-length')}` : undefined);
}

/**
 * Records the version of each script that a tab loads: its HTTP validator, or else a digest of its body. Chrome discards
 * response bodies on navigation, and an error is often reported after one, such as an error in a submit handler.
 */
export class ScriptVersionTracker {
  /** By request id. The value is undefined until a response without a validator has finished loading. */
  private readonly versions = new Map<string, Promise<string | void> | string | undefined>();

  constructor(private readonly reader: ResponseBodyReader) {}

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    if (method === 'Network.responseReceived') {
      const { type, requestId, response } = params;
      if (type !== 'Script' && !(type === 'Document' && isLoopback(response.url))) return;
      const headers = new Map(Object.entries(response.headers).map(([name, value]) => [name.toLowerCase(), value]));
      const validator = findValidator((name) => headers.get(name));
      this.versions.set(requestId, validator);
      if (this.versions.size > maxVersionCount) this.versions.delete(this.versions.keys().next().value!);
    } else if (method === 'Network.loadingFinished') {
      const { requestId } = params;
      if (!this.versions.has(requestId) || this.versions.get(requestId)) return;
      const reply = this.reader.send('Network.getResponseBody', { requestId }, sessionId);
      const digest = reply.then(({ body, base64Encoded }) => computeDigest(base64Encoded ? atob(body) : body));
      this.versions.set(requestId, digest.catch(ignoreError));
    }
  }

  /** Whether `requestIds` is not empty and each of them received the version that `text` and `headers` describe. */
  async matchesResponse(requestIds: string[], { text, headers }: { text: string; headers: Headers }): Promise<boolean> {
    const servedVersion = findValidator((name) => headers.get(name)) ?? (await computeDigest(text));
    const loadedVersions = await Promise.all(requestIds.map(async (requestId) => this.versions.get(requestId)));
    return loadedVersions.length > 0 && loadedVersions.every((version) => version === servedVersion);
  }
}
