import { findRef } from '../operations.js';
import { peerExecutables } from './install.js';
import { startMcpServer } from './mcp.js';

function createOperations(call) {
  const takeSnapshot = () => call('take_snapshot');
  const findElementRef = (outline, name) => findRef(outline, name, /uid=(\S+) (?:textbox|button)/);
  const clickAndObserve = (uid) => call('click', { uid, includeSnapshot: true });
  return {
    navigate: (url) => call('navigate_page', { type: 'url', url }),
    snapshot: takeSnapshot,
    evaluate: (code) => call('evaluate_script', { function: `() => ${code}`, waitForStableDom: false }),
    screenshot: () => call('take_screenshot', { format: 'jpeg' }),
    findButtonRef: async (name) => findElementRef((await takeSnapshot()).text, name),
    clickAndObserve,
    async submitForm(values, button) {
      const { text } = await takeSnapshot();
      const elements = Object.entries(values).map(([name, value]) => ({ uid: findElementRef(text, name), value }));
      await call('fill_form', { elements });
      await clickAndObserve(findElementRef(text, button));
    },
  };
}

export async function startDevtoolsMcp({ port }) {
  const server = await startMcpServer(
    [
      peerExecutables.devtools,
      `--browser-url=http://127.0.0.1:${port}`,
      '--no-usage-statistics',
      '--no-performance-crux',
    ],
    { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' },
  );
  const pageId = Number(/^(\d+): /m.exec((await server.call('list_pages')).text)[1]);
  const callPageTool = (name, input) => server.call(name, { pageId, ...input });
  return { name: 'chrome-devtools-mcp', createOperations, ...server, call: callPageTool };
}
