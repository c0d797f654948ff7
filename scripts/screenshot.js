// Generates media/dashboard.png. After `npm run package`: node scripts/offline.js node scripts/screenshot.js
import { join } from 'node:path';
import { renderIconLink, startDashboardFixture } from '../test/support/editor/dashboard-fixture.js';
import { waitUntil } from '../test/support/wait-until.js';
import { rootDirectory } from './subprocess.js';

const orders = [
  [1048, 'Desk lamp, brass', 'Shipped', '89.00'],
  [1047, 'Oak shelf, 80 cm', 'Payment failed', '142.00'],
  [1046, 'Wool blanket', 'Shipped', '64.00'],
  [1045, 'Reading chair', 'Payment failed', '410.00'],
  [1044, 'Linen curtains', 'Packing', '118.00'],
  [1043, 'Floor lamp', 'Payment failed', '176.00'],
  [1042, 'Coat rack', 'Payment failed', '58.00'],
];

const shopHtml = `<title>Orders · Shop admin</title>${renderIconLink('#6d4aff', 'S')}
<style>
  body { display: grid; grid-template-columns: 220px 1fr; height: 100vh; margin: 0; font: 19px/1.5 sans-serif; color: #1d2130; }
  nav { display: grid; gap: 16px; align-content: start; padding: 32px 28px; background: #f2f0fb; }
  a { color: inherit; text-decoration: none; }
  a[aria-current] { color: #5634e0; font-weight: bold; }
  main { padding: 8px 44px; }
  input, button { padding: 10px 16px; border: 1px solid #c6c9d6; border-radius: 8px; font: inherit; }
  button { border: 0; background: #5634e0; color: white; }
  table { width: 100%; margin-top: 24px; border-collapse: collapse; text-align: left; }
  th, td { padding: 18px 8px; border-bottom: 1px solid #e3e5ee; }
  mark { padding: 4px 12px; border-radius: 16px; background: #fde8e8; color: #b42318; }
</style>
<nav><b>Shop admin</b><a href="/">Overview</a><a href="/orders" aria-current="page">Orders</a><a href="/products">Products</a><a href="/settings">Settings</a></nav>
<main>
  <h1>Orders</h1>
  <form><input name="q" type="search" aria-label="Search orders"> <button>Search</button></form>
  <table>
    <thead><tr><th>Order<th>Item<th>Status<th>Total</thead>
    ${orders.map(([id, item, status, total]) => `<tr><td><a href="/orders/${id}">#${id}</a><td>${item}<td>${/failed/.test(status) ? `<mark>${status}</mark>` : status}<td>$${total}`).join('')}
  </table>
</main>
<script>
  document.forms[0].onsubmit = (event) => {
    event.preventDefault();
    for (const row of document.querySelectorAll('tbody tr')) row.hidden = !row.innerText.includes(event.target.q.value);
  };
</script>`;

const fixture = await startDashboardFixture({ copilot: true, settings: { 'workbench.colorTheme': 'Dark Modern' } });
try {
  const { editor, server } = fixture;
  await fixture.connectChrome();
  const tabUrls = [
    ['Retry failed uploads #42', 'code.test', renderIconLink('#57606a', 'C')],
    ['Payments API reference', 'docs.test', renderIconLink('#0a7f6f', 'P')],
    ['Error rates', 'metrics.test', renderIconLink('#d9640a', 'E')],
  ].map(([title, host, link]) => server.servePage(`<title>${title}</title>${link}`, { host }));
  for (const url of tabUrls) await fixture.chrome.evaluateInWorker(`chrome.tabs.create({ url: '${url}' })`);
  await fixture.grantLease();

  const steps = [
    { action: 'fill', target: 'Search orders', text: 'failed' },
    { action: 'click', target: 'button "Search"' },
  ];
  const calls = [
    { tool: 'chrome_tab', input: { action: 'list' } },
    { tool: 'chrome_navigate', input: { url: server.servePage(shopHtml, { host: 'shop.test', path: '/orders' }) } },
    { tool: 'chrome_act', input: { steps } },
    { tool: 'chrome_find', input: { query: 'Payment failed' } },
    { tool: 'chrome_screenshot', input: {} },
  ];
  await editor.sendChatPrompt(
    'Which orders have a failed payment?',
    ({ results }) => calls[results.length] ?? 'Four orders.',
  );

  await editor.page.setViewportSize({ width: 1360, height: 900 });
  for (const command of ['closeSidebar', 'closeAuxiliaryBar'])
    await fixture.executeCommand(`workbench.action.${command}`);
  await fixture.executeCommand('notifications.clearAll');
  const webview = await fixture.openDashboard();
  await fixture.waitForLiveViewColor([255, 255, 255]);
  await webview.getByRole('option', { name: 'chrome_act' }).click();
  await webview.getByText('<untrusted>').waitFor();
  await waitUntil(async () => (await webview.locator('.favicon').count()) === tabUrls.length + 1);
  await editor.page.screenshot({ path: join(rootDirectory, 'media/dashboard.png') });
} finally {
  await fixture.close();
}
