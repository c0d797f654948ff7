import { getErrorMessage } from '../../src/protocol/rpc/errors.ts';
import type { LeaseGrant } from '../../src/protocol/rules/lease.ts';
import type { PopupRequest, PopupState } from '../../src/protocol/messages/popup.ts';
import { getElementById, createElement } from './elements.ts';
import { sendPopupRequest } from './request.ts';

const refreshIntervalMs = 1000;
const nameInput = getElementById<HTMLInputElement>('name');
const stopButton = getElementById<HTMLButtonElement>('stop');
let renderedStateJson = '';

function formatEndTime(endDate: Date): string {
  const isToday = endDate.toDateString() === new Date().toDateString();
  return endDate.toLocaleString([], { dateStyle: isToday ? undefined : 'medium', timeStyle: 'short' });
}

function describeLease(grant: LeaseGrant | null): string {
  if (!grant) return 'Locked';
  const endTimeText = grant.endsAt ? formatEndTime(new Date(grant.endsAt)) : 'the window closes';
  const sites = grant.sites.join(', ') || 'any site';
  if (grant.isolatedOnly) return `May use its isolated browser only until ${endTimeText}`;
  return `May read ${grant.readOnly ? '' : 'and act on '}${sites} until ${endTimeText}`;
}

function createWindowItem({ name: windowName, grant, tabs }: PopupState['windows'][number]): HTMLElement {
  const tabItems = tabs.map(({ tabId, title: tabTitle }) => {
    const onclick = (): void => void sendAndRender({ kind: 'activateTab', tabId });
    return createElement(
      'li',
      {},
      createElement('button', { id: `tab-${tabId}`, className: 'link', onclick }, tabTitle || 'Untitled'),
    );
  });
  return createElement(
    'li',
    { className: grant ? 'window live' : 'window' },
    createElement('strong', {}, windowName),
    createElement('p', { className: 'quiet' }, describeLease(grant)),
    createElement('ul', { ariaLabel: `Tabs of ${windowName}` }, ...tabItems),
  );
}

function createLoginItem({ origin, username }: PopupState['logins'][number]): HTMLElement {
  const onclick = (): void => {
    getElementById('logins-title').focus();
    void sendAndRender({ kind: 'deleteLogin', origin });
  };
  return createElement(
    'li',
    { className: 'row' },
    createElement(
      'div',
      { className: 'grow' },
      createElement('strong', {}, origin),
      createElement('p', { className: 'quiet' }, username),
    ),
    createElement(
      'button',
      { id: `forget-${origin}`, ariaLabel: `Delete the credentials for ${origin}`, onclick },
      'Delete',
    ),
  );
}

function renderState(state: PopupState): void {
  if (renderedStateJson === JSON.stringify(state)) return;
  renderedStateJson = JSON.stringify(state);
  const focusedElementId = document.activeElement?.id ?? '';
  const leaseCount = state.windows.filter(({ grant }) => grant).length;
  const leaseSummary = leaseCount === 1 ? '1 window has a lease' : `${leaseCount} windows have a lease`;
  getElementById('summary').textContent = leaseCount ? leaseSummary : 'Locked: no agent can use this browser';
  stopButton.disabled = !leaseCount;
  nameInput.defaultValue = state.profileName;
  getElementById('windows').replaceChildren(...state.windows.map(createWindowItem));
  getElementById('logins').replaceChildren(...state.logins.map(createLoginItem));
  document.getElementById(focusedElementId)?.focus();
}

async function sendAndRender(message: PopupRequest): Promise<boolean> {
  try {
    renderState(await sendPopupRequest(message));
    if (message.kind !== 'getState') getElementById('problem').textContent = '';
    return true;
  } catch (error) {
    getElementById('problem').textContent = getErrorMessage(error);
    // The Stop button must stay usable when the lease state is unknown.
    stopButton.disabled = false;
    renderedStateJson = '';
    return false;
  }
}

stopButton.onclick = () => sendAndRender({ kind: 'revokeLeases' });
getElementById('rename').onsubmit = async (event) => {
  event.preventDefault();
  if (!(await sendAndRender({ kind: 'renameProfile', name: nameInput.value }))) return;
  nameInput.form?.reset();
  getElementById('name-hint').textContent = `Saved. VS Code now calls this profile “${nameInput.value}”.`;
};
void sendAndRender({ kind: 'getState' });
setInterval(() => sendAndRender({ kind: 'getState' }), refreshIntervalMs);
