import { useState } from 'preact/hooks';
import { ActivityView } from './activity-view.tsx';
import { CapturesView } from './captures-view.tsx';
import { FilterInput, IconButton } from '../components/controls.tsx';
import type { DashboardStoreState } from '../dashboard-store.ts';
import { ScreenshotsView } from './screenshots-view.tsx';

const viewNames = ['Activity', 'Screenshots', 'Captures'] as const;

interface HistoryPanelProps {
  state: DashboardStoreState;
  isMaximized: boolean;
  onMaximize: (isMaximized: boolean) => void;
}

export function HistoryPanel({ state: { calls, screenshots, captures }, isMaximized, onMaximize }: HistoryPanelProps) {
  const [activeView, setActiveView] = useState<(typeof viewNames)[number]>('Activity');
  const [filter, setFilter] = useState('');
  const rowCounts = { Activity: calls.length, Screenshots: screenshots.length, Captures: captures.length };

  function onKeyDown({ key }: KeyboardEvent): void {
    const offset = { ArrowRight: 1, ArrowLeft: -1 }[key];
    const nextView = offset && viewNames.at((viewNames.indexOf(activeView) + offset) % viewNames.length);
    if (!nextView) return;
    setActiveView(nextView);
    document.getElementById(nextView)?.focus();
  }

  return (
    <section class={isMaximized ? 'panel maximized' : 'panel'} aria-label="History">
      <div class="toolbar">
        <div class="grow" role="tablist" aria-label="History" onKeyDown={onKeyDown}>
          {viewNames.map((name) => (
            <button
              key={name}
              id={name}
              role="tab"
              aria-selected={name === activeView}
              tabIndex={name === activeView ? 0 : -1}
              onClick={() => setActiveView(name)}
            >
              {name} {rowCounts[name] > 0 && <span class="badge">{rowCounts[name]}</span>}
            </button>
          ))}
        </div>
        {activeView === 'Activity' && (
          <FilterInput label="Filter calls" placeholder="Filter" value={filter} onChange={setFilter} />
        )}
        <IconButton
          icon={isMaximized ? 'screen-normal' : 'screen-full'}
          label={isMaximized ? 'Restore Panel' : 'Maximize Panel'}
          onClick={() => onMaximize(!isMaximized)}
        />
      </div>
      <div role="tabpanel" aria-labelledby={activeView}>
        {activeView === 'Activity' && <ActivityView calls={calls} filter={filter} />}
        {activeView === 'Screenshots' && <ScreenshotsView rows={screenshots} />}
        {activeView === 'Captures' && <CapturesView rows={captures} />}
      </div>
    </section>
  );
}
