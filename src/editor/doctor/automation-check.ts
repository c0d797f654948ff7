import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Lanyard } from '../../lanyard.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { getLeaseViolation, isOperationAllowed } from '../../protocol/rules/lease.ts';
import type { ToolResult } from '../../results/tool-output.ts';
import type { ToolCaller } from '../../tools/pipeline/tool-pipeline.ts';
import { runCheck, type DoctorFinding, createNoteFinding } from './doctor-finding.ts';
import { ActionContext } from '../../browser/actions/action-context.ts';

export const doctorCaller: ToolCaller = { id: 'doctor', name: 'Doctor', budgetSetting: 'resultBytes' };

const checkName = 'Background tab';
const remedy =
  'Restart the browser. If it fails again, disable other extensions that debug or freeze tabs, and look for a policy against developer tools in chrome://policy.';
const testPageHtml = `<!doctype html><title>Lanyard Doctor</title><input aria-label="Word">
<button onclick="fetch('/pressed?' + event.isTrusted + '&' + this.previousElementSibling.value)">Test</button>`;

/** Automates a local test page through the tool pipeline. The page's server verifies that the input arrived. */
export async function* checkTabAutomation(lanyard: Lanyard): AsyncIterable<DoctorFinding> {
  const { lease, browser } = lanyard;
  const requestReceived = new TypedEmitter();
  let isInputReceived = false;
  const server = createServer(({ url }, response) => {
    isInputReceived ||= url === '/pressed?true&lanyard';
    requestReceived.emit();
    response.writeHead(200, { 'content-type': 'text/html' }).end(testPageHtml);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  try {
    const { grant } = lease;
    if (!grant || !isOperationAllowed(grant, 'act') || getLeaseViolation(url, grant)) {
      const text = 'Evaluate, input and screenshot were not tried: they need a lease that may act on 127.0.0.1.';
      return yield createNoteFinding(checkName, text, 'Run Chrome: Authorize, then Chrome: Doctor again.');
    }
    const openFinding = await runCheck(checkName, `Fix the failed checks above. ${remedy}`, () =>
      openTestPage(lanyard, url),
    );
    yield openFinding;
    if (openFinding.status !== 'ok') return;
    yield runCheck('Evaluate', remedy, () => checkScriptEvaluation(lanyard));
    yield runCheck('Input', remedy, async () => {
      const steps = [
        { action: 'type', target: 'textbox "Word"', text: 'lanyard' },
        { action: 'click', target: 'button "Test"' },
      ];
      await callToolOrThrow(lanyard, 'chrome_act', { steps });
      if (!(await requestReceived.waitUntil(() => isInputReceived, 5000)))
        throw new Error('The page did not get the keys and the click.');
      return 'The page received the keys and the click.';
    });
    yield runCheck('Screenshot', remedy, async () => {
      const [image] = (await callToolOrThrow(lanyard, 'chrome_screenshot', {})).images;
      if (!image) throw new Error('No image came back.');
      return `${image.bytes.length} bytes.`;
    });
  } finally {
    server.close().closeAllConnections();
    const agent = browser.getOrCreateAgent(doctorCaller.id, doctorCaller.name);
    await Promise.allSettled(browser.tabs.getAssignedTabs(agent).map((tab) => browser.closeTab(tab)));
    await browser.removeAgent(agent);
  }
}

async function callToolOrThrow({ pipeline }: Lanyard, toolName: string, input: object): Promise<ToolResult> {
  const result = await pipeline.callTool(doctorCaller, toolName, input);
  if (result.error) throw new Error(result.text);
  return result;
}

async function openTestPage(lanyard: Lanyard, url: string): Promise<string> {
  await callToolOrThrow(lanyard, 'chrome_navigate', { url, newTab: true });
  const browserLabel =
    (await lanyard.browser.getDefaultBrowserKind()) === 'isolated' ? 'the isolated browser' : 'your browser';
  return `A test page opened in ${browserLabel}.${lanyard.readSetting('background') ? '' : ' Background mode is off.'}`;
}

/** Sends CDP directly, because `chrome_evaluate` would prompt the user to approve this constant expression. */
async function checkScriptEvaluation({ browser, lease: { signal } }: Lanyard): Promise<string> {
  const agent = browser.getOrCreateAgent(doctorCaller.id, doctorCaller.name);
  const tab = await browser.resolveTab(agent, undefined, signal);
  const { result } = await browser.runInTab(tab, agent, new ActionContext(signal), (context) =>
    context.sendPageCommand('Runtime.evaluate', { expression: '6 * 7', returnByValue: true }),
  );
  if (result.value !== 42) throw new Error('The page gave a wrong answer.');
  return 'Script ran in the page.';
}
