import * as z from 'zod';
import { truncateUrl } from '../text/truncate.ts';
import { LanyardError, toLanyardError, formatErrorForAgent } from '../protocol/rpc/errors.ts';
import { measureEscapedBytes } from '../results/untrusted-text.ts';
import type { CaptureFormat, ToolOutput } from '../results/tool-output.ts';
import { formatPosition, createHeadPreview } from '../results/text-preview.ts';
import type { FetchedPage } from '../web/web-client.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const toolName = 'lanyard_web_fetch';
/** Bytes reserved for the `<untrusted>` wrapper, and for each page's truncation note. */
const wrapperBytes = 200;
const noteBytes = 100;

const hintsByRequirement = {
  script: 'It has little text and may need script. Open it with chrome_navigate.',
  'sign-in': 'It seems to ask for a sign-in. Open it with chrome_navigate.',
};

export const webFetchTool = defineTool({
  name: toolName,
  title: 'Fetch Web Pages',
  description: 'Read public pages or PDFs as Markdown, without cookies or script.',
  input: z.strictObject({ urls: z.array(z.string()).min(1).max(10) }),
  access: 'open',
  formatProgress: ({ urls }) => `Fetching ${urls.length === 1 ? urls[0] : `${urls.length} pages`}`,
  formatApproval: ({ urls }) => `Request these from their sites, without cookies:\n${urls.join('\n')}`,
  async run({ urls }, call) {
    const outcomes = await Promise.all(urls.map((url) => call.web.fetch(url, call.signal).catch(toLanyardError)));
    call.signal.throwIfAborted();
    const statusLines = outcomes.map((outcome, index) => formatStatusLine(urls[index] ?? '', outcome));
    const [firstOutcome] = outcomes;
    if (urls.length === 1 && firstOutcome) {
      if (firstOutcome instanceof LanyardError) throw firstOutcome;
      return {
        header: statusLines[0],
        body: formatPageText(firstOutcome),
        format: detectFormat(firstOutcome),
        view: 'start',
      };
    }
    const header = statusLines.map((line, index) => `[${index + 1}] ${line}`).join('\n');
    if (firstOutcome instanceof LanyardError && outcomes.every((outcome) => outcome instanceof LanyardError)) {
      throw new LanyardError(firstOutcome.code, 'No URL could be read.', { details: [header] });
    }
    const pages = outcomes.flatMap((page, index) =>
      page instanceof LanyardError ? [] : { page, label: `[${index + 1}]` },
    );
    return {
      header,
      ...(await fitPagesToBudget(pages, call.budgetBytes - measureEscapedBytes(header), call)),
      format: 'md',
      view: 'start',
    };
  },
});

function formatStatusLine(rawUrl: string, outcome: FetchedPage | LanyardError): string {
  if (outcome instanceof LanyardError)
    return `${truncateUrl(rawUrl.trim())} failed, ${outcome.code}: ${formatErrorForAgent(outcome)}`;
  const hint = outcome.requirement ? hintsByRequirement[outcome.requirement] : !outcome.text.trim() && 'It is empty.';
  return hint ? `${truncateUrl(outcome.url)} ${hint}` : truncateUrl(outcome.url);
}

function formatPageText({ title, text }: FetchedPage): string {
  return title && !text.slice(0, 1000).includes(title) ? `Title: ${title}\n\n${text}` : text;
}

function detectFormat({ title, text }: FetchedPage): CaptureFormat {
  return title === undefined && /^\s*(\{|\[\s*[[{"\d\]])/.test(text) ? 'json' : 'md';
}

/** Includes short pages in full, and divides the remaining `budgetBytes` among the long ones, each saved as a capture. */
async function fitPagesToBudget(
  pages: { page: FetchedPage; label: string }[],
  budgetBytes: number,
  call: ToolCall,
): Promise<ToolOutput> {
  const sections = [];
  for (const { page, label } of pages) {
    const text = (await call.redactor.redactInChunks(formatPageText(page))).toWellFormed();
    sections.push({ label, text, format: detectFormat(page), note: '' });
  }
  let remainingBytes = budgetBytes - wrapperBytes - noteBytes * sections.length;
  for (const [index, section] of sections.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const sectionBudget = Math.max(40, Math.floor(remainingBytes / (sections.length - index)));
    if (section.text.length > sectionBudget || measureEscapedBytes(section.text) > sectionBudget) {
      const metadata = { agentId: call.agentId, tool: toolName, format: section.format };
      const { id } = await call.captures.save(section.text, metadata, call.signal);
      const { text, nextPosition } = createHeadPreview(section.text, sectionBudget);
      section.text = text;
      section.note = `${section.label} is truncated. For more: overflow_query id=${id} lines="${nextPosition ? formatPosition(nextPosition) : 1}-"`;
    }
    remainingBytes -= measureEscapedBytes(section.text);
  }
  return {
    body: sections.map(({ label, text }) => `=== ${label} ===\n${text}`).join('\n\n'),
    footer: sections.flatMap(({ note }) => note || []).join('\n'),
  };
}
