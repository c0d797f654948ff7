import { connectRawCdpClient } from '../../test/support/relay-fixture.js';
import { startEditor } from '../../test/support/editor/editor-fixture.js';
import { grantLease, connectChrome, waitForNotification } from '../../test/support/editor/user-actions.js';
import { startMcpClient } from '../../test/support/mcp-client.js';
import { startFixtureServer } from '../../test/support/fixture-server.js';
import { computeMedian } from '../compare.js';
import { getRoundCount } from '../options.js';

const roundCount = getRoundCount(1000);
const warmUpCount = roundCount;

async function measureDurationMs(operation) {
  const startTime = performance.now();
  await operation();
  return performance.now() - startTime;
}

/** Returns the median of each function in `measurements`, interleaved so that all run under the same load. */
async function measureMedians(measurements) {
  const durations = measurements.map(() => []);
  for (let round = 0; round < warmUpCount + roundCount; round++)
    for (const [index, measure] of measurements.entries()) durations[index].push(await measure());
  return durations.map((samples) => computeMedian(samples.slice(warmUpCount)));
}

async function measureMcp(editor) {
  let agent;
  const mcpStartMs = await measureDurationMs(async () => {
    agent = await startMcpClient({ home: editor.home, cwd: editor.workspaceDirectory, revision: 'legacy' });
    await agent.client.listTools();
  });
  try {
    // The pipeline rejects this call immediately, so its duration is the transport overhead.
    const callWithInvalidInput = () => agent.callToolForText('overflow_query');
    const [text] = await Promise.all([callWithInvalidInput(), editor.answerModal('Allow')]);
    if (!text.startsWith('error INVALID_INPUT')) throw new Error(text);
    const [mcpPathMs] = await measureMedians([() => measureDurationMs(callWithInvalidInput)]);
    return { mcpStartMs, mcpPathMs };
  } finally {
    await agent.close();
  }
}

async function measureRelay(editor, chrome, url) {
  await editor.runCommand('Chrome: Copy CDP Endpoint');
  await editor.answerModal('Copy Endpoint');
  await waitForNotification(editor, /^Copied/);
  const client = await connectRawCdpClient(
    await editor.evaluateInExtensionHost((vscode) => vscode.env.clipboard.readText()),
  );
  const tab = await client.attachToTarget();
  await tab.send('Page.navigate', { url });
  const params = { expression: '1 + 1' };
  const [portMs, relayMs] = await chrome.withTarget(
    ({ targetId }) => targetId === tab.targetId,
    (send) =>
      measureMedians(
        [send, tab.send].map((sendCommand) => () => measureDurationMs(() => sendCommand('Runtime.evaluate', params))),
      ),
  );
  return { portMs, relayMs };
}

/** Measures the overhead of the MCP server and the CDP relay in VS Code. */
export async function measureMetrics() {
  const [editor, server] = await Promise.all([startEditor(), startFixtureServer()]);
  let chrome;
  try {
    chrome = await connectChrome(editor);
    await grantLease(editor);
    const url = server.servePage('<h1>Hello</h1>');
    return { ...(await measureMcp(editor)), ...(await measureRelay(editor, chrome, url)) };
  } finally {
    await Promise.all([editor.close(), chrome?.close(), server.close()]);
  }
}
