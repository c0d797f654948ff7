import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { truncateText } from '../../text/truncate.ts';
import type {
  DashboardCallRow,
  DashboardHostApi,
  DashboardState,
  DashboardWebviewApi,
  DashboardLeaseState,
} from '../../protocol/messages/dashboard.ts';
import type { RpcConnection } from '../../protocol/rpc/rpc-connection.ts';
import { describeScope } from '../../safety/lease/lease.ts';
import type { ToolCallRecord } from '../../tools/pipeline/activity-log.ts';
import { toDisposable } from '../commands.ts';
import { describeConnection } from '../lease/status-text.ts';
import type { DashboardDependencies } from './dashboard-dependencies.ts';
import { listDashboardTabs } from './tab-list.ts';
import { createThrottledTask } from './throttle.ts';
import type { LiveViewController } from './live-view-controller.ts';

export function getLeaseState(lanyard: Lanyard): DashboardLeaseState {
  const { lease, consentPolicy, profiles } = lanyard;
  const { grant, remainingMs } = lease;
  return {
    remainingMs: remainingMs === Infinity ? null : remainingMs,
    scopeText: grant ? `Agents may ${describeScope(grant)}${grant.endsAt ? '' : ' until this window closes'}.` : '',
    approvals: consentPolicy.listApprovals().map(({ id, label }) => ({ id, label })),
    connectionText: describeConnection(lanyard),
    isConnected: profiles.getConnectedUserProfiles().length > 0,
  };
}

function toCallRow({
  id,
  agentName,
  tool,
  summary,
  startedAt,
  durationMs,
  byteCount,
  imageCount,
  error,
  isExpired,
}: ToolCallRecord): DashboardCallRow {
  return {
    id,
    agentName,
    tool,
    summary: summary.slice(0, 300),
    startedAt,
    durationMs,
    byteCount,
    imageCount,
    errorCode: error,
    isExpired,
  };
}

/**
 * Sends the full state to the webview, and then each change. While `panel` is hidden, it skips tab, call and capture
 * updates, but still sends the erasure at the end of a lease.
 */
export function startStatePublisher(
  { lanyard, tabAssignment, captureDocuments }: DashboardDependencies,
  panel: vscode.WebviewPanel,
  connection: RpcConnection<DashboardWebviewApi, DashboardHostApi>,
  liveViewController: LiveViewController,
): vscode.Disposable {
  const { lease, consentPolicy, profiles, browser, activity, screenshots } = lanyard;
  const sendState = (state: Partial<DashboardState>): void => connection.notify('updateState', state);
  let isStopped = false;
  const isVisible = (): boolean => !isStopped && panel.visible;
  const throttleWhileVisible = (intervalMs: number, callback: () => unknown) =>
    createThrottledTask(intervalMs, () => isVisible() && callback());

  async function sendTabs(includeIcons: boolean): Promise<void> {
    const { signal } = lease;
    if (signal.aborted) return;
    const { icons, ...tabList } = await listDashboardTabs(lanyard, tabAssignment, includeIcons);
    if (signal.aborted) return;
    const [latestTab] = browser.tabs
      .getAll()
      .filter(({ agent }) => agent)
      .sort((a, b) => b.lastUsedAt - a.lastUsedAt);
    sendState(includeIcons ? { icons } : { tabs: { ...tabList, latestTabId: latestTab?.id } });
    if (!includeIcons) refreshIcons();
  }
  const refreshTabs = throttleWhileVisible(200, () => sendTabs(false));
  // Icons cost one request per tab, and every agent navigation changes the tab list. The delay limits icon loading to
  // 10% of the time.
  const refreshIcons = throttleWhileVisible(500, async () => {
    const startTime = performance.now();
    await sendTabs(true);
    await delay(9 * (performance.now() - startTime));
  });
  const syncLiveView = createThrottledTask(0, () => liveViewController.syncLiveView(isVisible()));
  const refreshPage = createThrottledTask(30, () => sendState({ page: liveViewController.getPageState() }));
  const refreshCaptures = throttleWhileVisible(200, () => sendState({ captures: captureDocuments.listRows() }));

  const changedRecords = new Set<ToolCallRecord>();
  const sendCalls = (records: ToolCallRecord[]): void => {
    changedRecords.clear();
    connection.notify('updateCalls', { rows: records.map(toCallRow), firstRetainedId: activity.records[0]?.id ?? 0 });
  };
  // Most calls finish within the 300 ms start delay, so rendering their rows does not compete with them for CPU.
  const refreshCalls = createThrottledTask(0, () => isVisible() && sendCalls([...changedRecords]), 300);
  const sendScreenshots = (): void =>
    sendState({
      screenshots: screenshots
        .list()
        .map(({ id, url, takenAt }) => ({ id, takenAt, url: lanyard.redactor.redact(truncateText(url, 2000)) })),
    });

  function sendLease(): void {
    sendState({ lease: getLeaseState(lanyard) });
    onTabsChanged();
  }

  function onTabsChanged(): void {
    refreshTabs();
    syncLiveView();
  }

  function sendFullState(): void {
    sendLease();
    sendCalls(activity.records);
    sendScreenshots();
    refreshCaptures();
  }

  let wasVisible = panel.visible;
  sendFullState();
  return vscode.Disposable.from(
    panel.onDidChangeViewState(() => {
      if (panel.visible && !wasVisible) sendFullState();
      wasVisible = panel.visible;
      syncLiveView();
    }),
    toDisposable(
      ...[lease.changes, consentPolicy.changes, profiles.changes].map((changes) => changes.on(sendLease)),
      lease.ended.on(() => {
        liveViewController.syncLiveView(false);
        sendState({ tabs: null, icons: {}, page: null });
        sendFullState();
      }),
      browser.tabs.changes.on(onTabsChanged),
      liveViewController.changes.on(refreshPage),
      captureDocuments.changes.on(refreshCaptures),
      screenshots.changes.on(sendScreenshots),
      activity.changes.on((record) => {
        if (record && isVisible()) changedRecords.add(record);
        refreshCalls();
      }),
      () => (isStopped = true),
    ),
  );
}
