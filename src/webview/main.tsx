import { render } from 'preact';
import type { DashboardLeaseState } from '../protocol/messages/dashboard.ts';
import { DashboardApp } from './app.tsx';
import { DashboardStore, DashboardStoreContext } from './dashboard-store.ts';

declare function acquireVsCodeApi(): { postMessage(text: string): void };

const vscodeApi = acquireVsCodeApi();
const root = document.getElementById('root') as HTMLElement;
const store = new DashboardStore(
  (text) => vscodeApi.postMessage(text),
  JSON.parse(decodeURIComponent(root.dataset.lease ?? '')) as DashboardLeaseState,
);

addEventListener('message', ({ data, origin }) => origin === window.origin && store.receiveMessage(data as string));
render(
  <DashboardStoreContext.Provider value={store}>
    <DashboardApp />
  </DashboardStoreContext.Provider>,
  root,
);
store.runUserRequest('notifyReady', null);
