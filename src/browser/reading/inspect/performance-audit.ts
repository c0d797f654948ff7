import type { OutlineElement } from '../../../protocol/messages/outline.ts';
import type { ToolOutput } from '../../../results/tool-output.ts';
import { describeEmulation } from '../../cdp/emulation.ts';
import { formatRelativeUrl } from '../../actions/report/format-events.ts';
import { formatOutlineElement } from '../snapshot/outline-renderer.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';

/** The upper bounds of the Core Web Vitals ratings "good" and "needs improvement". */
const vitalThresholds = { LCP: [2500, 4000], CLS: [0.1, 0.25], INP: [200, 500] } as const;
/** Requests with a shorter duration are omitted from the report. */
const slowRequestThresholdMs = 100;

const formatDuration = (durationMs: number): string => `${Math.round(durationMs)} ms`;

function getVitalRating(name: keyof typeof vitalThresholds, value: number): string {
  const [goodThreshold, needsImprovementThreshold] = vitalThresholds[name];
  if (value <= goodThreshold) return 'good';
  return value <= needsImprovementThreshold ? 'needs improvement' : 'poor';
}

function formatVital(name: keyof typeof vitalThresholds, value: number, attribution: (string | undefined)[]): string {
  const displayValue = name === 'CLS' ? Number(value.toFixed(3)) : formatDuration(value);
  const attributionText = attribution.filter(Boolean).join(' ');
  return `${name} ${displayValue} (${getVitalRating(name, value)})${attributionText && `: ${attributionText}`}`;
}

export async function auditPerformance(context: TabCallContext): Promise<ToolOutput> {
  const { tab } = context;
  const [{ doc, value }, tabs] = await Promise.all([
    context.retryOnPageChange(() => context.callPageScriptWithDocument({}, 'getVitals', null)),
    context.callCompanion('listTabs', {}),
  ]);
  const { firstByteMs, largestPaint, layoutShift, interaction, longTasks, wasHidden } = value;
  const formatElement = (item?: OutlineElement): string | undefined =>
    item && formatOutlineElement({ ...item, states: undefined }, doc, tab.refs);
  const formatUrl = (url?: string): string | undefined => url && formatRelativeUrl(url, tab.url);
  const slowRequests = value.requests.filter((request) => request.ms >= slowRequestThresholdMs);
  const body = [
    firstByteMs && `first byte ${formatDuration(firstByteMs)}`,
    largestPaint
      ? formatVital('LCP', largestPaint.ms, [formatElement(largestPaint.item), formatUrl(largestPaint.url)])
      : 'LCP not measured: reload, and ask again',
    formatVital(
      'CLS',
      layoutShift.score,
      layoutShift.items.length ? ['moved', layoutShift.items.map(formatElement).join(', ')] : [],
    ),
    interaction
      ? formatVital('INP', interaction.ms, [interaction.type, formatElement(interaction.item)])
      : 'INP not measured: no input yet',
    `long tasks: ${longTasks.count || 'none'}`,
    ...longTasks.longest.map(
      (task) => `  ${[formatDuration(task.ms), task.attribution, formatUrl(task.url)].filter(Boolean).join(' ')}`,
    ),
    `slowest requests:${slowRequests.length ? '' : ` none over ${slowRequestThresholdMs} ms`}`,
    ...slowRequests.map(
      (request) =>
        `  ${formatDuration(request.ms)} ${formatUrl(request.url)}${request.bytes ? ` ${Math.ceil(request.bytes / 1024)} KB` : ''}`,
    ),
  ];
  const emulationText = describeEmulation(tab.emulation).join('; ');
  const wasInBackground = wasHidden || !tabs.find(({ tabId }) => tabId === tab.chromeTabId)?.active;
  const headerSentences = [
    'The main frame, since it loaded.',
    emulationText && `Emulation colours the figures: ${emulationText}.`,
    wasInBackground &&
      !tab.profile.isIsolated &&
      'The tab is or was in the background, which colours paint and input times.',
  ];
  return { header: headerSentences.filter(Boolean).join(' '), body: body.filter(Boolean).join('\n') };
}
