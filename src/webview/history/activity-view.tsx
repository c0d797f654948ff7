import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { DashboardCallRow } from '../../protocol/messages/dashboard.ts';
import { ignoreError } from '../../async/promises.ts';
import { EmptyState, Icon, IconButton, matchesFilter } from '../components/controls.tsx';
import { formatBytes, formatElapsedTime, formatTime } from '../format.ts';
import { useDashboardStore } from '../dashboard-store.ts';
import { VirtualList } from '../components/virtual-list.tsx';

function formatOutcome({ durationMs, errorCode }: DashboardCallRow): string {
  if (durationMs === undefined) return 'running';
  return errorCode ? `error ${errorCode}` : 'ok';
}

export function ActivityView({ calls, filter }: { calls: DashboardCallRow[]; filter: string }) {
  const [selectedId, setSelectedId] = useState<number>();
  const rows = useMemo(
    () => calls.filter((call) => matchesFilter(filter, call.agentName, call.tool, call.summary, formatOutcome(call))),
    [calls, filter],
  );
  const call = rows.find(({ id }) => id === selectedId);
  const containerRef = useRef<HTMLDivElement>(null);

  function closeDetails(): void {
    setSelectedId(undefined);
    containerRef.current?.querySelector<HTMLElement>('.list')?.focus();
  }

  if (!rows.length)
    return (
      <EmptyState>
        <p>
          {calls.length
            ? 'No call matches.'
            : 'Every tool call shows here, with the exact text that the model received.'}
        </p>
      </EmptyState>
    );
  return (
    <div ref={containerRef} class="activity" onKeyDown={({ key }) => key === 'Escape' && closeDetails()}>
      <VirtualList
        label="Calls"
        rows={rows}
        selectedId={selectedId}
        shouldAutoScroll
        onSelect={({ id }) => setSelectedId(id)}
      >
        {(row) => <CallListRow row={row} />}
      </VirtualList>
      {call && <CallDetails key={call.id} call={call} onClose={closeDetails} />}
    </div>
  );
}

function CallListRow({ row }: { row: DashboardCallRow }) {
  const { agentName, tool, summary, startedAt, durationMs, byteCount, errorCode, isExpired } = row;
  return (
    <>
      {durationMs === undefined ? (
        <Icon name="loading" className="codicon-modifier-spin" />
      ) : (
        <Icon name={errorCode ? 'error' : 'check'} className={errorCode ? 'status-error' : 'status-success'} />
      )}
      <span class="visually-hidden">{formatOutcome(row)}</span>
      <span class="time muted">{formatTime(startedAt)}</span>
      <span class="agent muted truncate">{agentName}</span>
      <span class="tool truncate">{tool}</span>
      {isExpired ? (
        <i class="grow truncate muted">Erased with its lease</i>
      ) : (
        <span class="grow truncate">{summary}</span>
      )}
      {errorCode && (
        <span class="code" aria-hidden="true">
          {errorCode}
        </span>
      )}
      <span class="number muted">{durationMs !== undefined && formatElapsedTime(durationMs)}</span>
      <span class="number size muted">{byteCount !== undefined && formatBytes(byteCount)}</span>
    </>
  );
}

function CallDetails({ call, onClose }: { call: DashboardCallRow; onClose: () => void }) {
  const store = useDashboardStore();
  const [details, setDetails] = useState<{ input: string; text: string }>();
  useEffect(() => void store.callHost('readCallDetails', call.id).then(setDetails, ignoreError), [call]);
  const { tool, agentName, startedAt, durationMs, byteCount = 0, imageCount, isExpired } = call;
  const metrics =
    durationMs === undefined
      ? []
      : [
          formatElapsedTime(durationMs),
          formatBytes(byteCount),
          imageCount && `${imageCount} ${imageCount > 1 ? 'images' : 'image'}`,
        ];
  return (
    <section class="details" aria-label="Call details" tabIndex={0}>
      <div class="title">
        <h2>{tool}</h2>
        <p class="grow truncate muted">
          {[formatOutcome(call), agentName, formatTime(startedAt), ...metrics].filter(Boolean).join(' · ')}
        </p>
        <IconButton icon="close" label="Close Details" onClick={onClose} />
      </div>
      {isExpired && <p class="muted">The input and the result were erased when the lease ended.</p>}
      {!isExpired && durationMs !== undefined && (
        <>
          <h3>Input</h3>
          <pre>{details?.input}</pre>
          <h3>What the model received</h3>
          <pre>{details?.text}</pre>
        </>
      )}
    </section>
  );
}
