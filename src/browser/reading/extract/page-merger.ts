/** The tolerated numbers of lines at a list's edge that vary by page, such as "Showing 20 of 90" and "Loading…". */
const edgeLineTolerances = [0, 1, 2, 3];

/** Returns the length of the longest suffix of `previousLines` that is a prefix of `nextLines` (Knuth-Morris-Pratt). */
function computeOverlapLength(previousLines: string[], nextLines: string[]): number {
  const combinedLines = [...nextLines, undefined, ...previousLines];
  const prefixTable = new Uint32Array(combinedLines.length);
  for (let index = 1, length = 0; index < combinedLines.length; index++) {
    while (length > 0 && combinedLines[index] !== combinedLines[length]) length = prefixTable[length - 1] ?? 0;
    if (combinedLines[index] === combinedLines[length]) length++;
    prefixTable[index] = length;
  }
  return prefixTable.at(-1) ?? 0;
}

/** Counts the lines that both pages share before and after their lists. */
function measureBoilerplate(
  previousLines: string[],
  nextLines: string[],
): { headerLineCount: number; footerLineCount: number } {
  const maxSharedCount = Math.min(previousLines.length, nextLines.length);
  let [headerLineCount, footerLineCount] = [0, 0];
  while (headerLineCount < maxSharedCount && previousLines[headerLineCount] === nextLines[headerLineCount])
    headerLineCount++;
  while (
    headerLineCount + footerLineCount < maxSharedCount &&
    previousLines.at(-1 - footerLineCount) === nextLines.at(-1 - footerLineCount)
  )
    footerLineCount++;
  // A line that occurs in every item, such as "In stock", belongs to the first or last item, not to the boilerplate.
  const itemLines = new Set(nextLines.slice(headerLineCount, nextLines.length - footerLineCount));
  while (headerLineCount > 0 && itemLines.has(nextLines[headerLineCount - 1] ?? '')) headerLineCount--;
  while (footerLineCount > 0 && itemLines.has(nextLines.at(-footerLineCount) ?? '')) footerLineCount--;
  return { headerLineCount, footerLineCount };
}

/**
 * A run of `length` lines that ends one page and starts the next, ignoring `staleLineCount` lines after it on the first
 * page and `skippedLineCount` lines before it on the second.
 */
interface LineOverlap {
  length: number;
  staleLineCount: number;
  skippedLineCount: number;
}

/**
 * If edge lines are ignored, the run may be text that two distinct items share, and the ignored lines their difference.
 */
function isReliableOverlap(
  { length, staleLineCount, skippedLineCount }: LineOverlap,
  previousLines: string[],
  nextLines: string[],
): boolean {
  if (!staleLineCount && !skippedLineCount) return true;
  const normalizeSkippedLines = (lines: string[]): string =>
    lines.slice(0, skippedLineCount).join('\n').replace(/\d+/g, '');
  if (
    length <= 2 * (staleLineCount + skippedLineCount) ||
    normalizeSkippedLines(previousLines) !== normalizeSkippedLines(nextLines)
  )
    return false;
  const occurrenceCounts = new Map<string, number>();
  for (const line of nextLines) occurrenceCounts.set(line, (occurrenceCounts.get(line) ?? 0) + 1);
  return nextLines
    .slice(skippedLineCount, skippedLineCount + length)
    .some((line) => line && occurrenceCounts.get(line) === 1);
}

/** Merges the pages of a list. It removes only the overlap of consecutive pages, so identical items are preserved. */
export class PageMerger {
  readonly lines: string[] = [];
  private previousPage: string[] = [];

  /** If `includesBoilerplate` is true, each page repeats the header and footer around the list. */
  constructor(private readonly includesBoilerplate: boolean) {}

  /** Returns whether `page` contained new lines. */
  addPage(page: string[]): boolean {
    const { previousPage, lines } = this;
    const { headerLineCount, footerLineCount } = this.includesBoilerplate
      ? measureBoilerplate(previousPage, page)
      : { headerLineCount: 0, footerLineCount: 0 };
    const [previousLines, nextLines] = [
      previousPage.slice(headerLineCount, previousPage.length - footerLineCount),
      page.slice(headerLineCount, page.length - footerLineCount),
    ];
    let bestOverlap: LineOverlap = { length: 0, staleLineCount: 0, skippedLineCount: 0 };
    for (const staleLineCount of edgeLineTolerances)
      for (const skippedLineCount of edgeLineTolerances) {
        if (bestOverlap.length >= Math.min(previousLines.length - staleLineCount, nextLines.length - skippedLineCount))
          continue;
        const length = computeOverlapLength(
          previousLines.slice(0, previousLines.length - staleLineCount),
          nextLines.slice(skippedLineCount),
        );
        const overlap = { length, staleLineCount, skippedLineCount };
        if (length > bestOverlap.length && isReliableOverlap(overlap, previousLines, nextLines)) bestOverlap = overlap;
      }
    const duplicateLineCount = bestOverlap.skippedLineCount + bestOverlap.length;
    if (duplicateLineCount === nextLines.length) return false;
    lines.length = Math.max(0, lines.length - footerLineCount - bestOverlap.staleLineCount);
    for (const line of page.slice(headerLineCount + duplicateLineCount)) lines.push(line);
    this.previousPage = page;
    return true;
  }
}
