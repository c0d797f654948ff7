import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { escapeRegex } from '../../text/regex.ts';
import type { TextPosition } from '../text-preview.ts';

export interface LineRange {
  from: TextPosition;
  lastLine: number;
}

const rangePattern =
  /^(?:lines? ?)?L?(?<first>\d+)?(?::(?<column>\d+))? ?(?<dash>[-–—,]|\.{2,3}|to)? ?L?(?<last>\d+|end|\$)?$/i;

/** Parses `120`, `120-`, `120-180`, `120..180`, `-20` (the last 20 lines) and `120:4001-` (from column 4001). */
export function parseLineRange(rawRange: string, lineCount: number): LineRange {
  const normalizedRange = rawRange
    .replace(/["'[\]]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
  if (!normalizedRange || /^all$/i.test(normalizedRange)) return { from: { line: 1, column: 1 }, lastLine: lineCount };
  const { first, column, dash, last } = rangePattern.exec(normalizedRange)?.groups ?? {};
  if (!first && dash === '-' && Number(last) > 0) {
    return { from: { line: Math.max(1, lineCount + 1 - Number(last)), column: 1 }, lastLine: lineCount };
  }
  if (!first || (last && !dash)) {
    throw new LanyardError('INVALID_INPUT', `lines: cannot parse ${JSON.stringify(rawRange.slice(0, 40))}.`, {
      remedy: "Write it as '120-180' or '120-'.",
    });
  }
  const line = Math.max(1, Number(first));
  if (line > lineCount)
    throw new LanyardError('INVALID_INPUT', `lines: the last line is ${lineCount}.`, {
      remedy: 'Request an earlier line.',
    });
  // `120:180` with no dash is a slice, as in Python.
  const isSlice = !dash && Number(column) >= line && Number(column) <= lineCount;
  let endLine = line;
  if (isSlice) endLine = Number(column);
  else if (dash) endLine = Number(last ?? Infinity);
  if (endLine < Number(first))
    throw new LanyardError('INVALID_INPUT', `lines: ${endLine} comes before ${line}.`, {
      remedy: `Write it as '${endLine}-${line}'.`,
    });
  return {
    from: { line, column: isSlice ? 1 : Math.max(1, Number(column ?? 1)) },
    lastLine: Math.min(lineCount, Number.isNaN(endLine) ? lineCount : Math.max(line, endLine)),
  };
}

/**
 * Compiles `rawPattern` as a case-insensitive regex, unless it has the form `/source/flags`. An invalid regex is
 * matched as literal text, and `syntaxError` is set.
 */
export function parseSearchPattern(rawPattern: string): { regex: RegExp; syntaxError?: string } {
  const [, literalSource, flags = 'i'] = /^\/(.+)\/([gimsu]*)$/s.exec(rawPattern) ?? [];
  const source = literalSource ?? rawPattern.replace(/^\(\?[ims]+\)/, '');
  const unicodeFlag = /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? 'u' : '';
  try {
    return { regex: new RegExp(source, [...new Set(`gm${flags}${unicodeFlag}`)].join('')) };
  } catch (error) {
    const syntaxError = getErrorMessage(error).split(': ').pop();
    return { regex: new RegExp(escapeRegex(rawPattern), 'gi'), syntaxError };
  }
}
