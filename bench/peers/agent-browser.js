import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { measureDuration } from '../compare.js';
import { findRef } from '../operations.js';
import { peerExecutables } from './install.js';
import { createTempDirectory } from '../../test/support/temp-directory.js';

function createOperations(call) {
  const findElementRef = (outline, name) => `@${findRef(outline, name, /ref=(\w+)/)}`;
  return {
    navigate: (url) => call('open', url),
    snapshot: () => call('snapshot'),
    evaluate: (code) => call('eval', code),
    screenshot: () => call('screenshot', 'shot.jpg', '--screenshot-format', 'jpeg'),
    findButtonRef: async (name) => findElementRef((await call('snapshot', '--delta', '--full')).text, name),
    clickAndObserve: (ref) => call('batch', `click ${ref}`, 'snapshot --delta'),
    async submitForm(values, button) {
      const { text } = await call('snapshot', '-i');
      const fillCommands = Object.entries(values).map(
        ([name, value]) => `fill ${findElementRef(text, name)} "${value}"`,
      );
      // `click` does not wait for the navigation, so the batch waits for the target URL.
      await call('batch', ...fillCommands, `click ${findElementRef(text, button)}`, 'wait --url **/thanks', 'snapshot');
    },
  };
}

/** Returns a client for the native agent-browser CLI, which starts a daemon on the first call. */
export function startAgentBrowser({ port }) {
  const cwd = createTempDirectory('peer');
  const env = { HOME: cwd, AGENT_BROWSER_SOCKET_DIR: cwd, AGENT_BROWSER_IDLE_TIMEOUT_MS: '600000' };
  const runCli = (args) =>
    promisify(execFile)(peerExecutables.agentBrowser, ['--cdp', String(port), ...args], {
      cwd,
      env,
      maxBuffer: 2 ** 28,
    });
  async function callCli(...args) {
    const { stdout: text, ms } = await measureDuration(() => runCli(args));
    return { text, ms, images: args[0] === 'screenshot' ? [await readFile(join(cwd, args[1]))] : [] };
  }
  return { name: 'agent-browser', createOperations, call: callCli, close: () => runCli(['close']) };
}
