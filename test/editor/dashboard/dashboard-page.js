import assert from 'node:assert/strict';
import { auditExpression } from '../../support/accessibility-audit.js';

export const [red, green, blue] = [
  [200, 0, 0],
  [0, 160, 0],
  [0, 0, 200],
];
export const createColoredHtml = (color, html = '') => `<body style="background: rgb(${color})">${html}`;
export const markupTitle = '<img src=x onerror=alert(1)><b>Inbox</b>';

/** Returns the page object for the open dashboard. */
export function createDashboardPage(fixture) {
  const getAddressInput = () => fixture.webview.getByLabel('Address');
  return {
    getAddressInput,
    getButton: (name) => fixture.getButton(name),
    waitForText: (text) => fixture.webview.getByText(text).first().waitFor(),
    getTabRow: (name) => fixture.webview.getByRole('treeitem', { name }),
    selectView: (name) => fixture.webview.getByRole('tab', { name }).click(),
    assertAccessible: async () => assert.deepEqual(await fixture.webview.evaluate(auditExpression), []),
    /** Serves `html` and navigates the agent's tab to it. */
    openAgentTab: (html) => fixture.callToolForText('chrome_navigate', { url: fixture.server.servePage(html) }),
    async submitAddress(url) {
      await getAddressInput().fill(url);
      await getAddressInput().press('Enter');
    },
    async openUserTab(html) {
      const url = fixture.server.servePage(html);
      await fixture.chrome.evaluateInWorker(`chrome.tabs.create(${JSON.stringify({ url, active: false })})`);
      return url;
    },
    /** Connects Chrome, grants a new lease unless `locked` is true, and opens a new dashboard panel. */
    async resetDashboard({ locked = false } = {}) {
      await fixture.resetWindow();
      await fixture.connectChrome();
      if (!locked) await fixture.grantLease();
      await fixture.openDashboard();
    },
  };
}
