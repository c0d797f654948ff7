import { takePrefixBytes, takeSuffixBytes, measureEscapedBytes } from './untrusted-text.ts';

/** A position in a capture. `line` and `column` are 1-based, and `column` counts UTF-16 code units. */
export interface TextPosition {
  line: number;
  column: number;
}

export interface TextPreview {
  text: string;
  /** The first position after the contiguous prefix. Undefined if the preview contains the whole text. */
  nextPosition?: TextPosition;
}

/** Bytes reserved for one line's position label and an ellipsis. */
const labelBytes = 26;
const maxDiagnosticBytes = 200;
/** Bounds the search in a log with many duplicate lines. */
const maxDiagnosticMatchCount = 2000;
const emptyValueLookahead = String.raw`(?!s?\\?"?: ?(?:null|false|0\b|\[\]|\\?"\\?"))`;
const diagnosticPatterns = [
  new RegExp(
    String.raw`(?:error|exception|\bfail(?:ed|ures?|ing|s)?|\bfatal|\bpanic|\bdenied|\btimed out)(?=s?\b)${emptyValueLookahead}`,
    'gi',
  ),
  new RegExp(String.raw`\bwarn(?:ing)?(?=s?\b)${emptyValueLookahead}`, 'gi'),
];

/** Returns `120`, or `120:4001` for a position inside a line. `overflow_query` accepts this format in `lines`. */
export function formatPosition({ line, column }: TextPosition): string {
  return column > 1 ? `${line}:${column}` : `${line}`;
}

/** Returns the position of `offset` in `text`, scanning from `baseOffset`, whose position is `basePosition`. */
export function computePosition(
  text: string,
  offset: number,
  baseOffset = 0,
  basePosition: TextPosition = { line: 1, column: 1 },
): TextPosition {
  const textSinceBase = text.slice(baseOffset, offset);
  let { line } = basePosition;
  let lineStart = 1 - basePosition.column;
  for (
    let newlineIndex = textSinceBase.indexOf('\n');
    newlineIndex >= 0;
    newlineIndex = textSinceBase.indexOf('\n', newlineIndex + 1)
  ) {
    line++;
    lineStart = newlineIndex + 1;
  }
  return { line, column: textSinceBase.length - lineStart + 1 };
}

/** Returns a prefix of `text` within `maxBytes`. It ends at a line break unless that would discard half of it. */
export function createHeadPreview(text: string, maxBytes: number): TextPreview {
  const { displayText, end } = takeLeadingLines(text, maxBytes);
  return { text: displayText, nextPosition: end < text.length ? computePosition(text, end) : undefined };
}

/**
 * Returns a prefix of `text`, then error and warning lines, then the tail. The prefix has no line numbers, because they
 * cost tokens.
 */
export function createHeadTailPreview(text: string, maxBytes: number): TextPreview {
  const tail = collectTailExcerpts(text, maxBytes / 4);
  const tailStart = tail[0]?.start ?? text.length;
  const diagnostics = collectDiagnosticExcerpts(
    text,
    takeLeadingLines(text, maxBytes / 2).end,
    tailStart,
    maxBytes / 4,
  );
  let position: TextPosition | undefined;
  let offset = 0;
  const numberedLines = [...diagnostics, ...tail].map(({ start, displayText }) => {
    position = computePosition(text, start, offset, position);
    offset = start;
    return { start, line: `${formatPosition(position)}: ${displayText}` };
  });
  const formatLinesFrom = (startOffset: number) =>
    ['…', ...numberedLines.filter(({ start }) => start >= startOffset).map(({ line }) => line)].join('\n');
  const { displayText, end } = takeLeadingLines(
    text.slice(0, tailStart),
    maxBytes - measureEscapedBytes(formatLinesFrom(0)) - 1,
  );
  return { text: `${displayText}\n${formatLinesFrom(end)}`, nextPosition: computePosition(text, end) };
}

function takeLeadingLines(text: string, maxBytes: number): { displayText: string; end: number } {
  const prefix = takePrefixBytes(text, maxBytes);
  const lastNewlineIndex = text[prefix.length] === '\n' ? prefix.length : prefix.lastIndexOf('\n');
  const shouldCutAtNewline =
    lastNewlineIndex > prefix.length / 2 && (prefix.length < text.length || prefix.endsWith('\n'));
  return shouldCutAtNewline
    ? { displayText: prefix.slice(0, lastNewlineIndex), end: lastNewlineIndex + 1 }
    : { displayText: prefix, end: prefix.length };
}

interface TextExcerpt {
  start: number;
  displayText: string;
}

function collectTailExcerpts(text: string, maxBytes: number): TextExcerpt[] {
  const excerpts: TextExcerpt[] = [];
  const lineLabelBytes = String(text.length).length + 3;
  let end = text.endsWith('\n') ? text.length - 1 : text.length;
  for (let remainingBytes = maxBytes - labelBytes; remainingBytes > 0 && end > 0;) {
    const trailingText = text.slice(Math.max(0, end - Math.ceil(remainingBytes) - 2), end);
    const line = trailingText.slice(trailingText.lastIndexOf('\n') + 1);
    const displayText = takeSuffixBytes(line, remainingBytes);
    if (displayText === line || remainingBytes > maxBytes / 2)
      excerpts.unshift({ start: end - displayText.length, displayText });
    if (displayText !== line) break;
    remainingBytes -= measureEscapedBytes(displayText) + lineLabelBytes;
    end -= line.length + 1;
  }
  return excerpts;
}

function collectDiagnosticExcerpts(
  text: string,
  startOffset: number,
  endOffset: number,
  maxBytes: number,
): TextExcerpt[] {
  const middle = text.slice(startOffset, endOffset);
  const excerpts: TextExcerpt[] = [];
  const seenLines = new Set<string>();
  let remainingBytes = maxBytes;
  for (const pattern of diagnosticPatterns) {
    let matchCount = 0;
    for (const { index } of middle.matchAll(pattern)) {
      if (remainingBytes < 2 * labelBytes || ++matchCount > maxDiagnosticMatchCount) break;
      const offset = startOffset + index;
      if (excerpts.some(({ start, displayText }) => offset >= start && offset < start + displayText.length)) continue;
      const excerpt = extractExcerptAt(text, offset, Math.min(maxDiagnosticBytes, remainingBytes - labelBytes));
      const normalizedLine = excerpt.displayText.replace(/\d+/g, '0');
      if (seenLines.has(normalizedLine)) continue;
      seenLines.add(normalizedLine);
      excerpts.push(excerpt);
      remainingBytes -= measureEscapedBytes(excerpt.displayText) + labelBytes;
    }
  }
  return excerpts.sort((a, b) => a.start - b.start);
}

/** Returns the line that contains `offset`, or an excerpt around `offset` if the line exceeds `maxBytes`. */
function extractExcerptAt(text: string, offset: number, maxBytes: number): TextExcerpt {
  const maxLength = Math.floor(maxBytes);
  const before =
    text
      .slice(Math.max(0, offset - maxLength - 2), offset)
      .split('\n')
      .pop() ?? '';
  const after = text.slice(offset, offset + maxLength + 2).split('\n', 1)[0] ?? '';
  const leadingText = takeSuffixBytes(before, Math.max(maxLength / 3, maxLength - measureEscapedBytes(after)));
  const start = offset - leadingText.length;
  const displayText = takePrefixBytes(leadingText + after, maxLength);
  return {
    start,
    displayText: displayText.length < leadingText.length + after.length ? `${displayText}…` : displayText,
  };
}
