import { readdirSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { vsixPath } from '../../scripts/vsix.js';
import { executeCommand } from '../../test/support/editor/user-actions.js';
import { computeMedian } from '../compare.js';
import { getRoundCount } from '../options.js';

/** Returns the activation time that VS Code reports: loading the bundle and calling `activate`. */
async function measureActivationMs(editor) {
  await editor.reload();
  await executeCommand(editor, 'workbench.action.showRuntimeExtensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row').filter({ hasText: /Lanyard/ });
  const [, ms] = /(\d+)ms/.exec(await row.locator('.activation-time').filter({ hasText: /\dms/ }).innerText());
  await executeCommand(editor, 'workbench.action.closeAllEditors');
  return Number(ms);
}

const idlePeriodMs = 30_000;

/** Measures the CPU usage of process `pid` after startup, in percent of one core. */
async function measureIdleCpuPercent(pid) {
  const readCpuTimeMs = () =>
    readdirSync(`/proc/${pid}/task`)
      .map((task) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')) / 1e6)
      .reduce((sum, ms) => sum + ms);
  await delay(idlePeriodMs / 2);
  const initialCpuTimeMs = readCpuTimeMs();
  await delay(idlePeriodMs);
  return ((readCpuTimeMs() - initialCpuTimeMs) / idlePeriodMs) * 100;
}

/** Measures with Chrome connected and a lease granted. The extension host's value includes VS Code's own work. */
async function measureIdleCpuByProcess(environment) {
  const { chrome } = await environment.createEditorClient();
  const editor = await environment.getEditor();
  const { processInfo } = await chrome.sendCommand('SystemInfo.getProcessInfo');
  const isExtension = ({ id }) => readFileSync(`/proc/${id}/cmdline`, 'utf8').includes('--extension-process');
  const pids = [await editor.evaluateInExtensionHost(() => process.pid), processInfo.find(isExtension).id];
  const [host, companion] = await Promise.all(pids.map(measureIdleCpuPercent));
  return { 'extension host': host, companion };
}

function countDefinitionTokens(tools) {
  const definitions = tools.map(({ name, modelDescription: description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));
  return countTokens(JSON.stringify(definitions));
}

export async function measureMetrics(environment) {
  const idleCpuPercents = await measureIdleCpuByProcess(environment);
  const editor = await environment.getEditor();
  const activationDurations = [];
  for (let round = 0; round < getRoundCount(3); round++) activationDurations.push(await measureActivationMs(editor));
  // Reloading discards the window state that other suites depend on.
  await environment.close();
  await environment.getBrowserFixture();
  idleCpuPercents['engine alone'] = await measureIdleCpuPercent(process.pid);
  const tools = JSON.parse(readFileSync('package.json', 'utf8')).contributes.languageModelTools;
  return {
    'Activation, ms': {
      median: computeMedian(activationDurations),
      min: Math.min(...activationDurations),
      max: Math.max(...activationDurations),
    },
    'Idle, % of a core': idleCpuPercents,
    'VSIX, MB': statSync(vsixPath).size / 1e6,
    'Tool definitions, tokens': {
      browser: countDefinitionTokens(tools.filter(({ name }) => name.startsWith('chrome_'))),
      all: countDefinitionTokens(tools),
    },
  };
}
