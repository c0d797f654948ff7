const cookieHeaderPattern = /^(set-)?cookie2?$/i;
const cookieListKeyPattern = /^(associated|blocked|exempted)Cookies$/;
const rawHeadersKeyPattern = /^(requestH|h)eadersText$/;

/** Returns `value`, the parameters of a network event, without cookie headers, cookie lists and raw header text. */
export function stripCookies(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value))
    return value
      .filter((item: { name?: string } | null) => !cookieHeaderPattern.test(item?.name ?? ''))
      .map(stripCookies);
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !cookieHeaderPattern.test(key) && !rawHeadersKeyPattern.test(key))
      .map(([key, item]) => [key, cookieListKeyPattern.test(key) ? [] : stripCookies(item)]),
  );
}
