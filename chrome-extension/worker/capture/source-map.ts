import { assertNavigationAllowed, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import type { ScriptLookup, ScriptReference } from '../../../src/protocol/messages/scripts.ts';
import { isLoopback } from '../../../src/protocol/rules/urls.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import { readBodyWithLimit } from './response-body.ts';
import { readRunningScript, type RunningScript } from './running-script.ts';
import { removeNonAscii } from './script-version-tracker.ts';

const maxResponseBytes = 25 * 1024 * 1024;
const sourceMapMarker = 'sourceMappingURL=';

interface TextResponse {
  text: string;
  headers: Headers;
}

function findSourceMapUrl({ text, headers }: TextResponse): string | undefined {
  const markerIndex = text.lastIndexOf(sourceMapMarker);
  const comment = markerIndex > 3 ? /^\/\/[#@] \w+=(\S+)/.exec(text.slice(markerIndex - 4))?.[1] : undefined;
  return headers.get('sourcemap') ?? comment;
}

/** Returns the code that `script` executed. `isCurrent` is whether `response`, the server's present version, has it. */
async function findExecutedCode(
  attachment: DebuggerAttachment,
  script: ScriptReference,
  response: TextResponse,
): Promise<(RunningScript & { isCurrent: boolean }) | undefined> {
  const servedScript = { text: response.text, startLine: 0, sourceMapUrl: findSourceMapUrl(response), isCurrent: true };
  const isUnchanged = await attachment.scriptVersions.matchesResponse(script.requestIds, response);
  // Development servers inject markup into HTML, so an inline script is compared by itself where possible.
  const isHtml = /^\s*</.test(response.text);
  if (isUnchanged && !isHtml) return servedScript;

  const runningScript = await readRunningScript(attachment, script);
  if (!runningScript) return isUnchanged ? servedScript : undefined;
  if (isHtml) return { ...runningScript, isCurrent: isUnchanged };
  return removeNonAscii(runningScript.text) === removeNonAscii(servedScript.text)
    ? servedScript
    : { ...runningScript, isCurrent: false };
}

/**
 * Returns the executed code of `script` and its source map, fetched through the browser's network stack. The page
 * controls these URLs, so a map must have its script's origin, redirects are not followed, and cookies are sent only to
 * the origin of `pageUrl`.
 */
export async function fetchSourceMap(
  attachment: DebuggerAttachment,
  script: ScriptReference,
  pageUrl: string,
  grant: LeaseGrant,
  signal: AbortSignal,
): Promise<ScriptLookup> {
  const { origin } = new URL(script.url);
  const credentials = origin === new URL(pageUrl).origin ? 'include' : 'omit';
  const fetchText = async (url: string): Promise<TextResponse> => {
    if (!url.startsWith('data:')) assertNavigationAllowed(url, grant);
    const response = await fetch(url, { credentials, cache: 'no-cache', redirect: 'error', signal });
    return { text: await (await readBodyWithLimit(response, maxResponseBytes)).text(), headers: response.headers };
  };
  const response = await fetchText(script.url);
  // Only a development server may serve a workspace file without a map.
  if (!findSourceMapUrl(response) && !isLoopback(script.url)) return 'unmapped';
  const executedCode = await findExecutedCode(attachment, script, response);
  if (!executedCode) return 'outdated';

  const { text, startLine, sourceMapUrl, isCurrent } = executedCode;
  const mapUrl = sourceMapUrl ? URL.parse(sourceMapUrl, script.url) : null;
  const isInline = mapUrl?.protocol === 'data:';
  if (!mapUrl || (!isInline && mapUrl.origin !== origin)) return { text, startLine };
  if (!isInline && !isCurrent) return 'outdated';
  const map = { url: isInline ? script.url : mapUrl.href, text: (await fetchText(mapUrl.href)).text };
  return { text, startLine, map };
}
