import { useState } from 'preact/hooks';
import type { DashboardPageState, ElementPickPurpose, DashboardTabRow } from '../../protocol/messages/dashboard.ts';
import { IconButton } from '../components/controls.tsx';
import { useDashboardStore } from '../dashboard-store.ts';

/** Navigates `tab` if it is assigned. Without a tab, submitting an address opens the embedded browser. */
export function AddressBar({
  tab,
  page,
  pickPurpose,
}: {
  tab?: DashboardTabRow;
  page?: DashboardPageState;
  pickPurpose?: ElementPickPurpose;
}) {
  const store = useDashboardStore();
  const [editedUrl, setEditedUrl] = useState<string>();
  const tabId = tab?.id ?? '';
  const address = page?.url ?? tab?.url ?? '';
  const isPageUnavailable = !page || !!page.errorMessage;

  function navigateTo(url: string): void {
    if (tab?.ownerName) store.runUserRequest('navigateTab', { tabId, url }, () => setEditedUrl(undefined));
    else store.runUserRequest('openEmbeddedTab', { url }, (selectedTabId) => store.setState({ selectedTabId }));
  }

  return (
    <form
      class={page?.isLoading ? 'toolbar address loading' : 'toolbar address'}
      onSubmit={(event) => {
        event.preventDefault();
        navigateTo(editedUrl?.trim() || 'reload');
      }}
    >
      <IconButton icon="arrow-left" label="Back" disabled={!page?.canGoBack} onClick={() => navigateTo('back')} />
      <IconButton
        icon="arrow-right"
        label="Forward"
        disabled={!page?.canGoForward}
        onClick={() => navigateTo('forward')}
      />
      <IconButton icon="refresh" label="Reload" disabled={!page} onClick={() => navigateTo('reload')} />
      <input
        class="grow"
        aria-label="Address"
        placeholder="Type an address, such as localhost:3000"
        spellcheck={false}
        required
        disabled={tab && !tab.ownerName}
        value={editedUrl ?? (address === 'about:blank' ? '' : address)}
        onInput={({ currentTarget }) => setEditedUrl(currentTarget.value)}
        onFocus={({ currentTarget }) => currentTarget.select()}
        onBlur={() => setEditedUrl(undefined)}
        onKeyDown={({ key }) => key === 'Escape' && setEditedUrl(undefined)}
      />
      <IconButton
        icon="inspect"
        label="Add Element to Chat"
        disabled={isPageUnavailable}
        pressed={!!pickPurpose}
        onClick={() => store.setState({ selectedTabId: tabId, pickPurpose: pickPurpose ? undefined : 'element' })}
      />
      <IconButton
        icon="device-camera"
        label="Add Screenshot to Chat"
        disabled={isPageUnavailable}
        onClick={() => store.runUserRequest('addScreenshot', { tabId })}
      />
      <IconButton
        icon="debug-console"
        label="Add Console to Chat"
        disabled={isPageUnavailable}
        onClick={() => store.runUserRequest('addConsole', { tabId })}
      />
    </form>
  );
}
