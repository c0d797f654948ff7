import { LanyardError } from '../../protocol/rpc/errors.ts';

const minuteMs = 60_000;
const maxDurationMs = 30 * 24 * 60 * minuteMs;
const durationUnits: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?|)$/, minuteMs],
  [/^(h|hrs?|hours?)$/, 60 * minuteMs],
  [/^(d|days?)$/, 24 * 60 * minuteMs],
];

/** Parses `30` (minutes), `30m`, `1h30m`, `1.5 h`, `90 min` or `1:30` into milliseconds. */
export function parseDuration(rawDuration: string): number {
  const text = rawDuration
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/^(\d+):([0-5]\d)$/, '$1h$2m');
  const matches = [
    ...text.slice(0, 100).matchAll(/(\d+(?:\.\d+|,\d{1,2}(?!\d))?|\.\d+)\s*([a-z]*)(?:\s+and\s+|,\s+|\s*)/gy),
  ];
  const unitDurationsMs = matches.map(
    ([, , unit = '']) => durationUnits.find(([unitPattern]) => unitPattern.test(unit))?.[1] ?? NaN,
  );
  const totalMs = Math.round(
    matches.reduce(
      (sum, [, amount = ''], index) => sum + Number(amount.replace(',', '.')) * (unitDurationsMs[index] ?? NaN),
      0,
    ),
  );
  const isFullyParsed = matches.map(([matchText]) => matchText).join('') === text;
  const hasDescendingUnits = unitDurationsMs.every(
    (unitMs, index) => unitMs < (unitDurationsMs[index - 1] ?? Infinity),
  );
  if (!isFullyParsed || !hasDescendingUnits || !(totalMs >= 1000))
    throw new LanyardError('INVALID_INPUT', 'Enter a duration above zero, such as 30, 45m or 1h30m.');
  if (totalMs > maxDurationMs)
    throw new LanyardError('INVALID_INPUT', 'A timed lease lasts at most 30 days.', {
      remedy: 'Enter a duration such as 8h.',
    });
  return totalMs;
}

/** Formats as `40s`, `14m` or `1h30m`. Rounds up, so a positive `durationMs` is never shown as zero. */
export function formatDuration(durationMs: number): string {
  if (durationMs <= 59_000) return `${Math.max(0, Math.ceil(durationMs / 1000))}s`;
  const minutes = Math.ceil(durationMs / minuteMs);
  return (minutes >= 60 ? `${Math.floor(minutes / 60)}h` : '') + (minutes % 60 ? `${minutes % 60}m` : '');
}
