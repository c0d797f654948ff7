import type { DashboardPageState, DashboardTabRow } from '../../protocol/messages/dashboard.ts';
import { AddressBar } from './address-bar.tsx';
import { Button, EmptyState, Icon } from '../components/controls.tsx';
import { type DashboardStoreState, useDashboardStore } from '../dashboard-store.ts';
import { ElementPickerBar } from './element-picker.tsx';
import { LiveViewCanvas } from './live-view-canvas.tsx';

/** Shows the address bar, live view and owner of the selected tab. */
export function BrowserPane({ state, tab }: { state: DashboardStoreState; tab?: DashboardTabRow }) {
  const { lease, pickPurpose } = state;
  const page = tab?.ownerName && state.page?.tabId === tab.id ? state.page : undefined;
  if (lease.remainingMs === 0) return <LockedPlaceholder isConnected={lease.isConnected} />;
  return (
    <section class="browser" aria-label="Live view">
      <AddressBar key={tab?.id} tab={tab} page={page} pickPurpose={pickPurpose} />
      {tab?.ownerName && pickPurpose && <ElementPickerBar tabId={tab.id} purpose={pickPurpose} />}
      {page?.dialog && (
        <div class="viewport-overlay">
          <PageDialogBanner key={page.dialog.message} page={page} />
        </div>
      )}
      {tab?.ownerName ? (
        <LiveViewCanvas key={`viewport ${tab.id}`} tab={tab} page={page} pickPurpose={pickPurpose} />
      ) : (
        <UnassignedPlaceholder tab={tab} />
      )}
      {tab && <TabOwnerBar tab={tab} />}
    </section>
  );
}

function LockedPlaceholder({ isConnected }: { isConnected: boolean }) {
  const store = useDashboardStore();
  return (
    <EmptyState icon="lock" title="Chrome is locked">
      <p>No agent can see or use your browser. Authorize it for a while, and watch here what the agent does.</p>
      {!isConnected && <Button onClick={() => store.runUserRequest('runCommand', 'setUp')}>Set Up Chrome</Button>}
    </EmptyState>
  );
}

function UnassignedPlaceholder({ tab }: { tab?: DashboardTabRow }) {
  if (!tab)
    return (
      <EmptyState icon="browser" title="No agent has a tab yet">
        <p>
          Ask for something in chat, or give the agent one of your tabs. To browse your dev server here, type its
          address above.
        </p>
      </EmptyState>
    );
  return (
    <EmptyState icon="eye-closed" title={tab.title || tab.url}>
      <p>
        {tab.otherWindowName
          ? `An agent in the VS Code window “${tab.otherWindowName}” holds this tab.`
          : 'No agent holds this tab. Give it to the agent, and it shows here.'}
      </p>
    </EmptyState>
  );
}

function TabOwnerBar({
  tab: { id: tabId, kind, ownerName, isAssignedToAgent, otherWindowName },
}: {
  tab: DashboardTabRow;
}) {
  const store = useDashboardStore();
  const isEmbedded = kind === 'embedded';
  const [assignLabel, releaseLabel] = isEmbedded ? ['Share with Agent', 'Stop Sharing'] : ['Give to Agent', 'Release'];
  const ownerLabel = `${isEmbedded ? 'Shared with' : 'Held by'} ${ownerName ?? otherWindowName}`;
  return (
    <div class="toolbar owner-bar">
      <Icon name={isAssignedToAgent ? 'agent' : 'account'} />
      <p class="grow truncate">
        {tabId} · {isAssignedToAgent || otherWindowName ? ownerLabel : 'Yours'}
        {kind !== 'signed-in' && <span class="muted"> · signed in to nothing</span>}
      </p>
      <div class="actions">
        {!otherWindowName && kind !== 'isolated' && (
          <Button
            primary={!isAssignedToAgent}
            onClick={() => store.runUserRequest(isAssignedToAgent ? 'releaseTab' : 'assignTab', { tabId })}
          >
            {isAssignedToAgent ? releaseLabel : assignLabel}
          </Button>
        )}
        {kind === 'signed-in' && (
          <Button onClick={() => store.runUserRequest('showTab', { tabId })}>Show in Chrome</Button>
        )}
        {!otherWindowName && (
          <Button onClick={() => store.runUserRequest('closeTab', { tabId })}>
            {kind === 'signed-in' ? 'Close Tab' : 'Close Page'}
          </Button>
        )}
      </div>
    </div>
  );
}

function PageDialogBanner({ page: { tabId, dialog, isInteractive } }: { page: DashboardPageState }) {
  const store = useDashboardStore();
  const answerDialog = (accept: boolean, text = ''): void =>
    store.runUserRequest('answerDialog', { tabId, accept, text });
  return (
    <form
      class="banner warning"
      aria-label="The page's dialog"
      onSubmit={(event) => {
        event.preventDefault();
        answerDialog(true, event.currentTarget.querySelector('input')?.value);
      }}
    >
      <Icon name="comment" />
      <p class="grow" role="status">
        The page says: {dialog?.message || 'Leave this page?'}
      </p>
      {isInteractive && dialog?.type === 'prompt' && (
        <input aria-label="Your answer" defaultValue={dialog.defaultText} />
      )}
      {isInteractive && <button class="primary">OK</button>}
      {isInteractive && dialog?.type !== 'alert' && <Button onClick={() => answerDialog(false)}>Cancel</Button>}
    </form>
  );
}
