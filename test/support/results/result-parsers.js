import assert from 'node:assert/strict';

const untrustedBlockPattern = /^<untrusted>\n([^]*?)\n<\/untrusted>$/gm;
const parseUntrustedBlocks = (text) => [...text.matchAll(untrustedBlockPattern)].map(([, content]) => content);

/** Returns the content of all `<untrusted>` blocks in `text`, or undefined if there is none. */
export function parseUntrustedText(text) {
  const blocks = parseUntrustedBlocks(text);
  return blocks.length ? blocks.join('\n') : undefined;
}

/** Returns the content of the last `<untrusted>` block in `text`. Throws if there is none, or `text` is an error. */
export function requireUntrustedText(text) {
  assertSuccess(text);
  const blocks = parseUntrustedBlocks(text);
  assert.ok(blocks.length, text);
  return blocks.at(-1);
}

export const removeUntrustedBlocks = (text) => text.replace(untrustedBlockPattern, '');

/** Asserts that the result `text` is not an error. */
export function assertSuccess(text, message) {
  assert.ok(!text.startsWith('error'), message ? `${message}: ${text}` : text);
}

export const parseCaptureId = (text) => /overflow_query id=(\w+)/.exec(text)?.[1];

export function requireCaptureId(text) {
  const id = parseCaptureId(text);
  assert.ok(id, text);
  return id;
}

/** Parses lines of the form `LINE: TEXT` or `LINE:COLUMN: TEXT`. */
export function parseNumberedLines(text) {
  return (text?.split('\n') ?? []).map((row) => {
    const [, line, column = 1, displayText] = /^(\d+)(?::(\d+))?: (.*)$/s.exec(row);
    return { line: Number(line), column: Number(column), displayText };
  });
}

/** Returns the first ref that follows `name` on a line of the result `text`. Throws if there is none. */
export function findRef(text, name) {
  const line = text
    .split('\n')
    .find((candidate) => candidate.includes(name) && /\be\d+\b/.test(candidate.slice(candidate.indexOf(name))));
  assert.ok(line, `No ref follows name ${JSON.stringify(name)} in text:\n${text}`);
  return /\be\d+\b/.exec(line.slice(line.indexOf(name) + name.length))[0];
}

/** Returns whether `text` is the result of a successful `chrome_tab` call with the action `close`. */
export const reportsClosedTab = (text) => /^Closed t\d+/.test(text);

export const reportsFullDisk = (text) => /disk is full|ENOSPC/.test(text);

const unknownOutcomePattern = /may have taken effect|before you repeat an action/;

/** Returns the outcome that `result` reports for each of `stepCount` steps: `ran`, `unknown` or `not run`. */
export function parseStepOutcomes(result, stepCount) {
  const { text = '', error } = result ?? {};
  const [header] = text.split('\n<untrusted>');
  const hasCompletedAllSteps = !error || /The call itself ran.* (Done|All \d+ steps done)\./.test(header);
  const reportedStepCount = Number(/Steps? (?:1-)?(\d+) ran\./.exec(header)?.[1] ?? 0);
  const completedStepCount = hasCompletedAllSteps ? stepCount : reportedStepCount;
  const isOutcomeUnknown = unknownOutcomePattern.test(header) || header.includes('sent its input');
  return Array.from({ length: stepCount }, (_, index) => {
    // `result` is undefined if the window process exited, which the agent's client reports.
    if (!result || header.includes(`during step ${index + 1}, whose input may be lost`)) return 'unknown';
    if (index < completedStepCount) return 'ran';
    return index === completedStepCount && isOutcomeUnknown ? 'unknown' : 'not run';
  });
}
