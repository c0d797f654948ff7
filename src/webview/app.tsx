import { useLayoutEffect, useState } from 'preact/hooks';
import { BrowserPane } from './live-view/browser-pane.tsx';
import { Icon, IconButton } from './components/controls.tsx';
import { useDashboardStore } from './dashboard-store.ts';
import { LeaseBar } from './lease-bar.tsx';
import { HistoryPanel } from './history/history-panel.tsx';
import { TabListPane } from './tab-list.tsx';

export function DashboardApp() {
  const store = useDashboardStore();
  const [state, setState] = useState(store.state);
  const [isTabListVisible, setTabListVisible] = useState(true);
  const [panelMode, setPanelMode] = useState<'closed' | 'open' | 'maximized'>('open');
  useLayoutEffect(() => store.changes.on(() => setState(store.state)), [store]);

  const { lease, tabs, selectedTabId, errorMessage } = state;
  const findTabRow = (id?: string) => tabs?.rows.find((row) => row.id === id);
  const selectedTab = findTabRow(selectedTabId) ?? findTabRow(tabs?.latestTabId);
  return (
    <>
      <LeaseBar lease={lease}>
        <IconButton
          icon={isTabListVisible ? 'layout-sidebar-left' : 'layout-sidebar-left-off'}
          label="Toggle Tabs"
          expanded={isTabListVisible}
          onClick={() => setTabListVisible(!isTabListVisible)}
        />
        <IconButton
          icon={panelMode === 'closed' ? 'layout-panel-off' : 'layout-panel'}
          label="Toggle Activity"
          expanded={panelMode !== 'closed'}
          onClick={() => setPanelMode(panelMode === 'closed' ? 'open' : 'closed')}
        />
      </LeaseBar>
      <main>
        {errorMessage && (
          <div class="banner failure" role="alert">
            <Icon name="error" />
            <p class="grow">{errorMessage}</p>
            <IconButton icon="close" label="Dismiss" onClick={() => store.setState({ errorMessage: '' })} />
          </div>
        )}
        {panelMode !== 'maximized' && (
          <div class="workspace">
            {isTabListVisible && lease.remainingMs !== 0 && <TabListPane state={state} selectedTab={selectedTab} />}
            <BrowserPane state={state} tab={selectedTab} />
          </div>
        )}
        {panelMode !== 'closed' && (
          <HistoryPanel
            state={state}
            isMaximized={panelMode === 'maximized'}
            onMaximize={(isMaximized) => setPanelMode(isMaximized ? 'maximized' : 'open')}
          />
        )}
      </main>
    </>
  );
}
