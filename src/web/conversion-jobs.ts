import type { JobDefinition } from '../jobs/job-definition.ts';
import type { JobRunner } from '../jobs/job-runner.ts';

const conversionTimeoutMs = 30_000;

export interface HtmlConversionInput {
  html: string;
  /** The base URL for relative links. */
  url: string;
  /** Converts all of `html`, which may be a fragment, instead of its main content. */
  shouldConvertAll?: boolean;
}

export interface MarkdownDocument {
  title: string;
  markdown: string;
  /** The number of text characters removed as boilerplate, such as navigation. */
  omittedCharCount: number;
  /** Set if the page has so little text that it probably requires script execution or a sign-in. */
  requirement?: 'script' | 'sign-in';
}

export interface ResponseBody {
  bytes: Uint8Array;
  url: string;
  contentType: string;
}

export interface DocumentText {
  text: string;
  title?: string;
  requirement?: MarkdownDocument['requirement'];
  /** Set when the body is not UTF-8 and nothing declares its encoding. */
  guessedEncoding?: string;
}

const createTimeoutFormatter = (documentKind: string) => (timeoutSeconds: number) =>
  `Reading the ${documentKind} took more than ${timeoutSeconds} s.`;

export const htmlToMarkdownJob: JobDefinition<HtmlConversionInput, MarkdownDocument> = {
  name: 'htmlToMarkdown',
  formatTimeoutMessage: createTimeoutFormatter('page'),
};
export const pdfToTextJob: JobDefinition<{ bytes: Uint8Array }, string[]> = {
  name: 'pdfToText',
  formatTimeoutMessage: createTimeoutFormatter('PDF'),
};
export const bodyToTextJob: JobDefinition<ResponseBody, DocumentText> = {
  name: 'bodyToText',
  formatTimeoutMessage: createTimeoutFormatter('document'),
};

export function convertHtmlToMarkdown(
  jobs: JobRunner,
  input: HtmlConversionInput,
  signal?: AbortSignal,
): Promise<MarkdownDocument> {
  return jobs.run(htmlToMarkdownJob, input, { timeoutMs: conversionTimeoutMs, signal });
}

/** Returns the text of each page. */
export function convertPdfToText(
  jobs: JobRunner,
  input: { bytes: Uint8Array },
  signal?: AbortSignal,
): Promise<string[]> {
  return jobs.run(pdfToTextJob, input, { timeoutMs: conversionTimeoutMs, signal });
}

export function convertBodyToText(jobs: JobRunner, body: ResponseBody, signal?: AbortSignal): Promise<DocumentText> {
  return jobs.run(bodyToTextJob, body, { timeoutMs: conversionTimeoutMs, signal });
}

export function joinPdfPages(pages: string[]): string {
  return pages.map((text, index) => `## Page ${index + 1}\n\n${text || '(no text; perhaps a scan)'}`).join('\n\n');
}
