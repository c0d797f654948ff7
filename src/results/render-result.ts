import { hasErrorCode, toLanyardError, formatErrorForAgent } from '../protocol/rpc/errors.ts';
import type { Redactor } from '../safety/redaction/redactor.ts';
import type { CaptureStore } from './storage/capture-store.ts';
import {
  escapeUntrustedTags,
  wrapUntrusted,
  untrustedWrapperBytes,
  takePrefixBytes,
  measureEscapedBytes,
} from './untrusted-text.ts';
import type { ToolOutput, ToolResult } from './tool-output.ts';
import { splitStatusText } from './status-text.ts';
import { createHeadTailPreview, computePosition, formatPosition, createHeadPreview } from './text-preview.ts';

export interface RenderContext {
  agentId: string;
  tool: string;
  /** The maximum size of the result text in UTF-8 bytes. */
  budgetBytes: number;
  captures: CaptureStore;
  redactor: Redactor;
  /** The call's input as JSON. A status line may repeat its values outside `<untrusted>` tags. */
  inputJson?: string;
  /** The call's signal. Once it has aborted, nothing is stored. */
  signal?: AbortSignal;
}

interface OutputSections {
  header: string;
  /** Already wrapped in `<untrusted>` tags. */
  wrappedEvents: string;
  body: string;
  footer: string;
}

/**
 * Converts `output` to the result that the model receives: redacted, with page text in `<untrusted>` tags, well-formed
 * UTF-16 and within `context.budget`. Never rejects.
 */
export async function renderResult(output: ToolOutput, context: RenderContext): Promise<ToolResult> {
  try {
    const text = await renderText(output, context);
    return { text, images: output.images ?? [], ...(output.error && { error: output.error.code }) };
  } catch (error) {
    const { code } = toLanyardError(error);
    return {
      text: takePrefixBytes(escapeUntrustedTags(`error ${code}: ${formatErrorForAgent(error)}`), context.budgetBytes),
      images: [],
      error: code,
    };
  }
}

async function renderText(output: ToolOutput, context: RenderContext): Promise<string> {
  const { budgetBytes, captures, redactor, inputJson } = context;
  const { clearSignal } = captures;
  const { body = '' } = output;
  // Split before redaction, which can remove a quotation mark.
  const header = splitStatusText(output.header ?? '', inputJson);
  const footer = splitStatusText(output.footer ?? '', inputJson);
  captures.checkSize(body);
  const redactText = async (text: string) => (await redactor.redactInChunks(text)).toWellFormed();
  const redactBody = async () =>
    output.isFromCapture ? redactor.redactRegistered(body).toWellFormed() : redactText(body);
  const redactedSections = await Promise.all([redactText(header.trusted), redactBody(), redactText(footer.trusted)]);
  const statusDetails = truncateToBytes(
    await redactText([...header.untrusted, ...footer.untrusted].join('\n')),
    budgetBytes / 8,
  );
  const events = truncateToBytes(await redactText(output.events ?? ''), budgetBytes / 4);
  const wrappedEvents =
    statusDetails || events ? wrapUntrusted([statusDetails, events].filter(Boolean).join('\n')) : '';
  const [redactedHeader, redactedBody, redactedFooter] = redactedSections;
  const sections = { header: redactedHeader, wrappedEvents, body: redactedBody, footer: redactedFooter };

  const mustStore = output.view === 'capture' && body !== '';
  if (!mustStore && redactedSections.join('').length <= budgetBytes) {
    const fullText = joinSections(sections);
    if (Buffer.byteLength(fullText) <= budgetBytes) {
      if (output.slot) captures.invalidate(output.slot);
      return fullText;
    }
  }
  if (output.isFromCapture) {
    return renderTruncated(sections, budgetBytes, 'start', () => 'Cut short. Ask for fewer lines.');
  }
  context.signal?.throwIfAborted();
  return captureOverflow(sections, output, context, clearSignal);
}

async function captureOverflow(
  fullSections: OutputSections,
  output: ToolOutput,
  context: RenderContext,
  clearSignal: AbortSignal,
): Promise<string> {
  const { agentId, tool, budgetBytes, captures } = context;
  const sections = truncateHeaderAndFooter(fullSections, budgetBytes);
  const format = sections.body === fullSections.body ? (output.format ?? 'txt') : 'txt';
  const view = !output.view || output.view === 'ends' ? 'ends' : 'start';
  try {
    const { id, bytes } = await captures.save(sections.body, { agentId, tool, format, slot: output.slot }, clearSignal);
    const lineCount = computePosition(sections.body, sections.body.length - 1).line;
    const sizeLabel = `${lineCount} ${lineCount === 1 ? 'line' : 'lines'}, ${Math.ceil(bytes / 1024)} KB`;
    const queryHint = format === 'json' ? 'jsonPath or pattern' : 'pattern';
    return renderTruncated(sections, budgetBytes, view, (nextPosition) =>
      nextPosition
        ? `Cut from ${sizeLabel}. For more: overflow_query id=${id} with ${queryHint}, or lines="${nextPosition}-"`
        : `Stored: overflow_query id=${id} with ${queryHint}`,
    );
  } catch (error) {
    if (!hasErrorCode(error, 'FILE_ERROR')) throw error;
    const message = takePrefixBytes(error.message, budgetBytes / 4);
    return renderTruncated(sections, budgetBytes, view, (nextPosition) =>
      nextPosition ? `Cut. ${message} Request a smaller part.` : message,
    );
  }
}

function truncateToBytes(text: string, maxBytes: number): string {
  const prefix = takePrefixBytes(text, maxBytes);
  return prefix === text ? text : `${prefix}…`;
}

/**
 * If `header` and `footer` exceed half of `budgetBytes`, truncates them and adds their full text to `body` for the capture.
 */
function truncateHeaderAndFooter(sections: OutputSections, budgetBytes: number): OutputSections {
  const { header, wrappedEvents, body, footer } = sections;
  if (
    header.length + footer.length <= budgetBytes / 2 &&
    measureEscapedBytes(header) + measureEscapedBytes(footer) <= budgetBytes / 2
  )
    return sections;
  const [truncatedHeader, truncatedFooter] = [
    truncateToBytes(header, budgetBytes / 4),
    truncateToBytes(footer, budgetBytes / 8),
  ];
  return {
    header: truncatedHeader,
    wrappedEvents,
    body: [truncatedHeader === header ? '' : header, body, truncatedFooter === footer ? '' : footer]
      .filter(Boolean)
      .join('\n'),
    footer: truncatedFooter,
  };
}

function renderTruncated(
  sections: OutputSections,
  budgetBytes: number,
  view: 'ends' | 'start',
  formatNote: (nextPosition?: string) => string,
): string {
  const longestNote = formatNote(formatPosition({ line: sections.body.length, column: sections.body.length + 1 }));
  const availableBytes =
    budgetBytes -
    measureEscapedBytes(sections.header) -
    (sections.wrappedEvents ? measureEscapedBytes(sections.wrappedEvents) + 1 : 0) -
    measureEscapedBytes(sections.footer) -
    measureEscapedBytes(longestNote) -
    untrustedWrapperBytes -
    1;
  if (availableBytes < 8)
    return takePrefixBytes(escapeUntrustedTags([formatNote('1'), sections.header].join('\n')), budgetBytes);
  const createPreview = view === 'ends' ? createHeadTailPreview : createHeadPreview;
  const { text, nextPosition } = createPreview(sections.body, availableBytes);
  return joinSections({
    ...sections,
    body: text,
    footer: [formatNote(nextPosition && formatPosition(nextPosition)), sections.footer].filter(Boolean).join('\n'),
  });
}

function joinSections({ header, wrappedEvents, body, footer }: OutputSections): string {
  return [escapeUntrustedTags(header), wrappedEvents, body && wrapUntrusted(body), escapeUntrustedTags(footer)]
    .filter(Boolean)
    .join('\n');
}
