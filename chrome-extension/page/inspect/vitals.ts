import type { PageVitals } from '../../../src/protocol/messages/page-inspection.ts';
import type { OutlineElement } from '../../../src/protocol/messages/outline.ts';
import { isElement, getFlatTreeParent } from '../dom/flat-tree.ts';
import { toOutlineElement } from '../aria/outline-element.ts';

interface LayoutShiftEntry extends PerformanceEntry {
  value: number;
  hadRecentInput: boolean;
  sources: { node: Node | null }[];
}

interface LongAnimationFrameEntry extends PerformanceEntry {
  scripts: { duration: number; sourceURL: string; sourceFunctionName: string; invoker: string }[];
}

const maxListedCount = 5;

/** Returns the entries of `type` that Chrome has buffered, so no observer has to be installed in advance. */
function getBufferedEntries<Entry extends PerformanceEntry>(type: string): Entry[] {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries as Entry[];
}

function selectSlowest<Entry extends { duration: number }>(entries: Entry[]): Entry[] {
  return entries.toSorted((a, b) => b.duration - a.duration).slice(0, maxListedCount);
}

function findOutlineElement(node: Node | null | undefined): OutlineElement | undefined {
  const element = node && (isElement(node) ? node : getFlatTreeParent(node));
  return element?.isConnected ? toOutlineElement(element) : undefined;
}

/** Returns the session window with the highest score: at most 5 s long, with gaps under 1 s. */
function computeLayoutShift(): PageVitals['layoutShift'] {
  const sessionWindows: { start: number; end: number; score: number; shifts: LayoutShiftEntry[] }[] = [];
  const unexpectedShifts = getBufferedEntries<LayoutShiftEntry>('layout-shift').filter(
    ({ hadRecentInput }) => !hadRecentInput,
  );
  for (const shift of unexpectedShifts) {
    const { startTime, value } = shift;
    const lastWindow = sessionWindows.at(-1);
    if (lastWindow && startTime - lastWindow.end < 1000 && startTime - lastWindow.start < 5000) {
      lastWindow.end = startTime;
      lastWindow.score += value;
      lastWindow.shifts.push(shift);
    } else sessionWindows.push({ start: startTime, end: startTime, score: value, shifts: [shift] });
  }
  const { score, shifts } = sessionWindows.sort((a, b) => b.score - a.score)[0] ?? { score: 0, shifts: [] };
  const shiftedNodes = shifts
    .sort((a, b) => b.value - a.value)
    .flatMap(({ sources }) => sources.map(({ node }) => node));
  return {
    score,
    items: [...new Set(shiftedNodes)].slice(0, maxListedCount).flatMap((node) => findOutlineElement(node) ?? []),
  };
}

function findSlowestInteraction(): PageVitals['interaction'] {
  const events = ['event', 'first-input']
    .flatMap((type) => getBufferedEntries<PerformanceEventTiming>(type))
    .filter((event) => event.entryType === 'first-input' || Reflect.get(event, 'interactionId'));
  const getProcessingTime = (event: PerformanceEventTiming): number => event.processingEnd - event.processingStart;
  const [slowestEvent] = selectSlowest(events);
  if (!slowestEvent) return undefined;
  // The events of one interaction share a paint, so the first has the longest duration. The interaction is attributed
  // to the event with the longest processing time.
  const isDuringSlowestEvent = ({ processingStart }: PerformanceEventTiming): boolean =>
    processingStart >= slowestEvent.startTime && processingStart <= slowestEvent.startTime + slowestEvent.duration;
  const [attributedEvent = slowestEvent] = events
    .filter(isDuringSlowestEvent)
    .sort((a, b) => getProcessingTime(b) - getProcessingTime(a));
  return { ms: slowestEvent.duration, type: attributedEvent.name, item: findOutlineElement(attributedEvent.target) };
}

function summarizeLongTasks(): PageVitals['longTasks'] {
  const frames = getBufferedEntries<LongAnimationFrameEntry>('long-animation-frame');
  const tasks = getBufferedEntries('longtask').map(({ startTime, duration }) => {
    const midpoint = startTime + duration / 2;
    const frame = frames.find(
      (candidate) => candidate.startTime <= midpoint && midpoint <= candidate.startTime + candidate.duration,
    );
    return { duration, script: selectSlowest(frame?.scripts ?? [])[0] };
  });
  const longest = selectSlowest(tasks).map(({ duration, script }) => {
    // Chrome attributes a timer callback to the hook's wrapper function, whose name starts with `lanyard`.
    const isPageScript = script?.sourceURL.startsWith('http') && !script.sourceFunctionName.startsWith('lanyard');
    const attribution = [
      isPageScript && script?.sourceFunctionName,
      script?.invoker !== script?.sourceURL && script?.invoker,
    ];
    return {
      ms: duration,
      url: isPageScript ? script?.sourceURL : undefined,
      attribution: attribution.filter(Boolean).join(' from '),
    };
  });
  return { count: tasks.length, longest };
}

export function getVitals(): PageVitals {
  const [navigation] = getBufferedEntries<PerformanceNavigationTiming>('navigation');
  const paint = getBufferedEntries<LargestContentfulPaint>('largest-contentful-paint').at(-1);
  const requests = getBufferedEntries<PerformanceResourceTiming>('resource').filter(
    ({ name }) => !name.endsWith('/favicon.ico'),
  );
  return {
    firstByteMs: navigation?.responseStart,
    largestPaint: paint && { ms: paint.startTime, item: findOutlineElement(paint.element), url: paint.url },
    layoutShift: computeLayoutShift(),
    interaction: findSlowestInteraction(),
    longTasks: summarizeLongTasks(),
    requests: selectSlowest(requests).map(({ duration, name, transferSize }) => ({
      ms: duration,
      url: name,
      bytes: transferSize,
    })),
    wasHidden: getBufferedEntries('visibility-state').some(({ name }) => name === 'hidden'),
  };
}
