import { findRef } from '../operations.js';
import { peerExecutables } from './install.js';
import { startMcpServer } from './mcp.js';

function createOperations(call) {
  const takeSnapshot = () => call('browser_snapshot');
  const findElementRef = (outline, name) => findRef(outline, name, /ref=(\w+)/);
  async function clickAndObserve(target) {
    await call('browser_click', { target });
    await takeSnapshot();
  }
  return {
    navigate: (url) => call('browser_navigate', { url }),
    snapshot: takeSnapshot,
    evaluate: (code) => call('browser_evaluate', { function: `() => ${code}` }),
    screenshot: () => call('browser_take_screenshot', { scale: 'css', type: 'jpeg' }),
    findButtonRef: async (name) => findElementRef((await takeSnapshot()).text, name),
    clickAndObserve,
    async submitForm(values, button) {
      const { text } = await takeSnapshot();
      const toFormField = ([name, value]) => ({ target: findElementRef(text, name), name, type: 'textbox', value });
      await call('browser_fill_form', { fields: Object.entries(values).map(toFormField) });
      await clickAndObserve(findElementRef(text, button));
    },
  };
}

export async function startPlaywrightMcp({ port }) {
  const server = await startMcpServer([peerExecutables.playwright, `--cdp-endpoint=http://127.0.0.1:${port}`]);
  return { name: '@playwright/mcp', createOperations, ...server };
}
