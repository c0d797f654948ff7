import { useState } from 'preact/hooks';
import type { DashboardCaptureRow } from '../../protocol/messages/dashboard.ts';
import { EmptyState, Icon } from '../components/controls.tsx';
import { formatBytes, formatTime } from '../format.ts';
import { useDashboardStore } from '../dashboard-store.ts';
import { VirtualList } from '../components/virtual-list.tsx';

const iconsByExtension: Record<string, string> = { json: 'json', md: 'markdown', html: 'code' };

export function CapturesView({ rows }: { rows: DashboardCaptureRow[] }) {
  const store = useDashboardStore();
  const [selectedId, setSelectedId] = useState<string>();
  if (!rows.length)
    return (
      <EmptyState>
        <p>A result too long for the model is stored here in full, until the lease ends.</p>
      </EmptyState>
    );
  return (
    <VirtualList
      label="Captures"
      rows={rows}
      selectedId={selectedId}
      shouldAutoScroll
      onSelect={({ id }) => setSelectedId(id)}
      onOpen={({ id }) => store.runUserRequest('openCapture', id)}
    >
      {({ name, agentName, tool, byteCount, createdAt, isExpired }) => (
        <>
          <Icon name={isExpired ? 'circle-slash' : (iconsByExtension[name.split('.')[1] ?? ''] ?? 'file')} />
          <span class="time muted">{formatTime(createdAt)}</span>
          <span class="agent muted truncate">{agentName}</span>
          <span class="tool truncate">{tool}</span>
          <span class="grow truncate">{isExpired ? <s>{name}</s> : name}</span>
          <span class="number muted">{isExpired ? 'expired' : formatBytes(byteCount)}</span>
        </>
      )}
    </VirtualList>
  );
}
