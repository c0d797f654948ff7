/** Created on first use, because loading the locale data would delay the first paint. */
let timeFormatter: Intl.DateTimeFormat | undefined;

export function formatTime(timestamp: number): string {
  timeFormatter ??= new Intl.DateTimeFormat([], { timeStyle: 'medium', hourCycle: 'h23' });
  return timeFormatter.format(timestamp);
}

export function formatElapsedTime(durationMs: number): string {
  return durationMs < 999.5 ? `${Math.round(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`;
}

export function formatBytes(byteCount: number): string {
  if (byteCount < 1024) return `${byteCount} B`;
  return byteCount < 2 ** 20 ? `${(byteCount / 1024).toFixed(1)} KB` : `${(byteCount / 2 ** 20).toFixed(1)} MB`;
}

/** Formats `remainingMs` as `14:05`, or as `1:00:00` if it is an hour or more. */
export function formatCountdown(remainingMs: number): string {
  const seconds = Math.max(0, Math.ceil(remainingMs / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const timeFields = [...(hours ? [hours] : []), minutes, seconds % 60];
  return timeFields.map((field, index) => String(field).padStart(index ? 2 : 1, '0')).join(':');
}
