import { LanyardError } from '../../protocol/rpc/errors.ts';
import { readCapture } from '../storage/capture-store.ts';
import {
  untrustedWrapperBytes,
  takePrefixBytes,
  measureEscapedBytes,
  isInsideSurrogatePair,
} from '../untrusted-text.ts';
import { parseSearchPattern, parseLineRange, type LineRange } from './query-input.ts';
import type { CaptureQuery } from './query-job.ts';
import { selectJsonValues } from './json-path.ts';
import { type TextPosition, formatPosition } from '../text-preview.ts';

const footerBytes = 220;
/** A longer line is output as excerpts around its matches. */
const maxLineLength = 500;
const excerptRadius = 100;

/** A line or a substring of a line, with its start position. */
interface LineSegment extends TextPosition {
  text: string;
}

/**
 * Queries a capture. `jsonPath` converts it to one value per line, `lines` selects a range of the lines, and `pattern`
 * searches that range.
 */
export async function queryCapture(query: CaptureQuery): Promise<{ body: string; footer: string }> {
  const { file, budgetBytes, jsonPath, pattern, context = 0 } = query;
  const text = await readCapture(file);
  const lines = jsonPath === undefined ? text.split('\n') : selectJsonValues(text, jsonPath);
  if (!lines.length) return { body: '', footer: 'The path selects nothing. Try a shorter one, such as $.*' };
  const range = parseLineRange(query.lines ?? '', lines.length);
  const search = pattern ? parseSearchPattern(pattern) : undefined;
  const segments = search ? iterateMatchingSegments(lines, range, search.regex, context) : iterateRange(lines, range);
  const { body, nextPosition } = formatWithinBudget(segments, budgetBytes - untrustedWrapperBytes - footerBytes);

  const notes = [jsonPath === undefined ? formatCount(lines.length, 'line') : formatCount(lines.length, 'value')];
  if (search) notes.unshift(`${formatCount(countMatches(lines, range, search.regex), 'match', 'matches')} in`);
  if (search?.syntaxError) {
    if (!body)
      throw new LanyardError('INVALID_INPUT', `pattern: not a regex (${search.syntaxError}), and not found as text.`, {
        remedy: 'Correct it.',
      });
    notes.push('(searched as plain text)');
  }
  const footer = [`${notes.join(' ')}.`];
  if (nextPosition) {
    const endLine = range.lastLine < lines.length ? range.lastLine : '';
    const linesArgument = `lines="${formatPosition(nextPosition)}-${endLine}"`;
    const isFiltered = search !== undefined || jsonPath !== undefined;
    footer.push(isFiltered ? `For the rest: the same call with ${linesArgument}` : `For the rest: ${linesArgument}`);
  }
  if (jsonPath !== undefined && /[:,[ ]-?\d{16}/.test(body))
    footer.unshift('Numbers over 15 digits may be rounded; pattern shows them exactly.');
  return { body, footer: footer.join(' ') };
}

function formatCount(count: number, singular: string, pluralForm = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : pluralForm}`;
}

/**
 * Formats `segments` up to `maxBytes`. A segment that does not fit is truncated only if it is the first, or if at least
 * half of `maxBytes` is unused.
 */
function formatWithinBudget(
  segments: Iterable<LineSegment>,
  maxBytes: number,
): { body: string; nextPosition?: TextPosition } {
  const outputLines: string[] = [];
  let remainingBytes = maxBytes;
  for (const segment of segments) {
    const label = `${formatPosition(segment)}: `;
    const text = takePrefixBytes(segment.text, Math.max(remainingBytes - label.length - 1, outputLines.length ? 0 : 4));
    if (text === segment.text && (remainingBytes > label.length || !outputLines.length)) {
      outputLines.push(label + text);
      remainingBytes -= label.length + measureEscapedBytes(text) + 1;
    } else if (outputLines.length && remainingBytes < maxBytes / 2) {
      return { body: outputLines.join('\n'), nextPosition: segment };
    } else {
      return {
        body: [...outputLines, label + text].join('\n'),
        nextPosition: { line: segment.line, column: segment.column + text.length },
      };
    }
  }
  return { body: outputLines.join('\n') };
}

function* iterateRange(lines: string[], { from, lastLine }: LineRange): Generator<LineSegment> {
  for (let line = from.line; line <= lastLine; line++) {
    yield sliceSegment(
      { line, column: 1, text: lines[line - 1] ?? '' },
      line === from.line ? from.column - 1 : 0,
      Infinity,
    );
  }
}

function sliceSegment({ line, text }: LineSegment, start: number, end: number): LineSegment {
  const [first, last] = [start, end].map((offset) =>
    Math.max(0, isInsideSurrogatePair(text, offset) ? offset - 1 : offset),
  );
  return { line, column: (first ?? 0) + 1, text: text.slice(first, last) };
}

/** Searches the whole line even if `from` is inside it, so that `^` and lookbehinds keep their meaning. */
function* iterateMatches(segment: LineSegment, { from }: LineRange, regex: RegExp): Generator<RegExpExecArray> {
  const startOffset = segment.line === from.line ? from.column - 1 : 0;
  if (segment.text.search(regex) < 0) return;
  for (const match of segment.text.matchAll(regex)) {
    if (match.index >= startOffset || match.index + match[0].length > startOffset) yield match;
  }
}

function iterateLines(lines: string[], firstLine: number, lastLine: number): Generator<LineSegment> {
  return iterateRange(lines, { from: { line: firstLine, column: 1 }, lastLine: Math.min(lastLine, lines.length) });
}

/** A line of at most `maxLineLength` counts once, regardless of its number of matches. */
function countMatches(lines: string[], range: LineRange, regex: RegExp): number {
  let count = 0;
  for (const segment of iterateLines(lines, range.from.line, range.lastLine)) {
    const matches = iterateMatches(segment, range, regex);
    while (!matches.next().done) {
      count++;
      if (segment.text.length <= maxLineLength) break;
    }
  }
  return count;
}

function* iterateMatchingSegments(
  lines: string[],
  range: LineRange,
  regex: RegExp,
  contextLineCount: number,
): Generator<LineSegment> {
  const truncateSegment = (segment: LineSegment) =>
    segment.text.length > maxLineLength
      ? { ...segment, text: `${sliceSegment(segment, 0, excerptRadius).text}…` }
      : segment;
  let lastOutputLine = range.from.line - 1;
  let contextEnd = 0;
  for (const segment of iterateLines(lines, range.from.line, range.lastLine)) {
    if (!iterateMatches(segment, range, regex).next().done) {
      for (const precedingSegment of iterateLines(
        lines,
        Math.max(lastOutputLine + 1, segment.line - contextLineCount),
        segment.line - 1,
      ))
        yield truncateSegment(precedingSegment);
      const start = segment.line === range.from.line ? range.from.column - 1 : 0;
      if (segment.text.length <= maxLineLength) yield sliceSegment(segment, start, Infinity);
      else
        yield* iterateExcerpts(
          segment,
          iterateMatches(segment, range, regex),
          start,
          excerptRadius * (contextLineCount + 1),
        );
      contextEnd = segment.line + contextLineCount;
    } else if (segment.line <= contextEnd) {
      yield truncateSegment(segment);
    } else {
      continue;
    }
    lastOutputLine = segment.line;
  }
}

/** An excerpt ends before a match that it would split, so each match is complete in one excerpt. */
function* iterateExcerpts(
  segment: LineSegment,
  matches: Iterable<RegExpExecArray>,
  startOffset: number,
  radius: number,
): Generator<LineSegment> {
  let start = startOffset;
  let end = startOffset;
  for (const { index, 0: matchText } of matches) {
    if (end > start && index + matchText.length <= end) continue;
    const excerptEnd = Math.min(end, Math.max(index, start));
    if (excerptEnd > start) yield sliceSegment(segment, start, excerptEnd);
    start = Math.max(excerptEnd, index - radius);
    end = index + matchText.length + radius;
  }
  yield sliceSegment(segment, start, end);
}
