import { useMemo, useState } from 'preact/hooks';
import type { DashboardTabRow } from '../protocol/messages/dashboard.ts';
import { Button, EmptyState, FilterInput, Icon, IconButton, matchesFilter } from './components/controls.tsx';
import { type DashboardStoreState, useDashboardStore } from './dashboard-store.ts';
import { VirtualList } from './components/virtual-list.tsx';

export function TabListPane({
  state: { tabs, icons, lease },
  selectedTab,
}: {
  state: DashboardStoreState;
  selectedTab?: DashboardTabRow;
}) {
  const store = useDashboardStore();
  const [filter, setFilter] = useState('');
  const [isAssignedOnly, setAssignedOnly] = useState(false);
  const rows = useMemo(() => {
    const matchingRows = tabs?.rows.filter(
      (row) => (row.ownerName || !isAssignedOnly) && matchesFilter(filter, row.id, row.title, row.url, row.ownerName),
    );
    return [...Map.groupBy(matchingRows ?? [], ({ group }) => group)].flatMap(([id, groupRows]) => [
      { id },
      ...groupRows,
    ]);
  }, [tabs, filter, isAssignedOnly]);

  return (
    <section class="tabs" aria-label="Tabs">
      <div class="toolbar">
        <FilterInput label="Filter tabs" value={filter} onChange={setFilter} />
        <IconButton
          icon="agent"
          label="Only Held Tabs"
          pressed={isAssignedOnly}
          onClick={() => setAssignedOnly(!isAssignedOnly)}
        />
        <IconButton
          icon="add"
          label="Open Embedded Browser"
          onClick={() =>
            store.runUserRequest('openEmbeddedTab', {}, (selectedTabId) => store.setState({ selectedTabId }))
          }
        />
      </div>
      {tabs?.errorMessage && (
        <p class="banner warning" role="status">
          {tabs.errorMessage}
        </p>
      )}
      {rows.length > 0 ? (
        <VirtualList<DashboardTabRow | { id: string }>
          label="Tabs"
          rows={rows}
          selectedId={selectedTab?.id}
          isHeading={(row) => !('url' in row)}
          onSelect={({ id }) => store.setState({ selectedTabId: id, pickPurpose: undefined })}
        >
          {(row) =>
            'url' in row ? <TabListRow row={row} icon={icons[row.site]} /> : <span class="truncate">{row.id}</span>
          }
        </VirtualList>
      ) : (
        <EmptyState>
          {!tabs && <p>Listing tabs…</p>}
          {tabs && tabs.rows.length > 0 && <p>No tab matches.</p>}
          {tabs?.rows.length === 0 && (
            <p>{lease.isConnected ? 'No open tab is covered by this lease.' : lease.connectionText}</p>
          )}
          {!lease.isConnected && (
            <div class="actions">
              <Button onClick={() => store.runUserRequest('runCommand', 'setUp')}>Set Up</Button>
              <Button onClick={() => store.runUserRequest('runCommand', 'doctor')}>Doctor</Button>
            </div>
          )}
        </EmptyState>
      )}
    </section>
  );
}

function TabListRow({ row, icon }: { row: DashboardTabRow; icon?: string }) {
  const ownerName = row.ownerName ?? row.otherWindowName;
  return (
    <>
      {icon ? <img class="favicon" src={icon} alt="" /> : <Icon name="globe" />}
      <span class="truncate grow" title={`${row.title}\n${row.url}`}>
        {row.title || row.url}
      </span>
      {row.isDiscarded && <span class="muted">asleep</span>}
      {ownerName && (
        <span class="badge truncate" title={`Held by ${ownerName}`}>
          {ownerName}
        </span>
      )}
    </>
  );
}
