import { spawn } from 'node:child_process';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { type BrowserExecutable, findAllBrowsers } from '../../browser/launch/executables.ts';
import type { Lanyard } from '../../lanyard.ts';
import { ignoreError } from '../../async/promises.ts';
import { toDisposable, showNotification, registerCommands } from '../commands.ts';
import { edgeDeveloperModeAdvice, isEdge } from '../doctor/edge-check.ts';
import { doctorCaller } from '../doctor/automation-check.ts';
import { keepOpenOptions } from '../quick-pick.ts';

const defaultBrowser = { name: 'Chrome', extensionsPage: 'chrome://extensions' };

function openWalkthrough(): Thenable<unknown> {
  return vscode.commands.executeCommand('workbench.action.openWalkthrough', 'lanyard.lanyard#start');
}

export function registerCompanionSetup(lanyard: Lanyard): vscode.Disposable {
  const { profiles, lease, activity, prompts } = lanyard;
  const completedSteps = new Set<string>();
  let isAwaitingConnection = false;

  /** Sets the context key `lanyard.STEP`, which completes that step of the walkthrough. */
  function completeWalkthroughStep(step: string): void {
    if (!completedSteps.has(step)) void vscode.commands.executeCommand('setContext', `lanyard.${step}`, true);
    completedSteps.add(step);
  }

  async function setUpCompanion(): Promise<void> {
    await lanyard.start();
    await vscode.env.clipboard.writeText(lanyard.home.companionDirectory);
    await openWalkthrough();
    const installedBrowsers = await findAllBrowsers();
    // On the first request, VS Code 1.114 opens its own walkthrough instead of the requested one.
    await openWalkthrough();
    const browser = installedBrowsers.length > 1 ? await pickBrowser(installedBrowsers) : installedBrowsers[0];
    if (installedBrowsers.length > 0 && !browser) return;
    const companionDirectory = await prepareCompanionDirectory(lanyard, browser);
    await vscode.env.clipboard.writeText(companionDirectory);
    if (browser) openExtensionsPage(browser);
    isAwaitingConnection = true;
    const { name, extensionsPage } = browser ?? defaultBrowser;
    const instructions = `In ${name}, go to ${extensionsPage}, turn on Developer mode, press Load unpacked and paste the path, which is on the clipboard: ${companionDirectory}`;
    const message = isEdge(name) ? `${instructions} (${edgeDeveloperModeAdvice})` : instructions;
    void prompts.showNotification(message, ['Copy Path']).then(async (answer) => {
      if (answer) await vscode.env.clipboard.writeText(companionDirectory);
    });
  }

  return vscode.Disposable.from(
    registerCommands({ setUp: setUpCompanion }),
    toDisposable(
      profiles.onProfileAdded.on(({ isIsolated, name }) => {
        if (isIsolated) return;
        completeWalkthroughStep('connected');
        if (isAwaitingConnection) showNotification(`${name} is connected.`, { Authorize: 'authorize' });
        isAwaitingConnection = false;
      }),
      lease.changes.on(() => lease.grant && completeWalkthroughStep('authorized')),
      activity.changes.on((callRecord) => {
        if (!callRecord?.text || callRecord.error) return;
        const isAgentBrowserCall = callRecord.tool.startsWith('chrome_') && callRecord.agentId !== doctorCaller.id;
        if (isAgentBrowserCall) completeWalkthroughStep('used');
      }),
    ),
  );
}

async function pickBrowser(installedBrowsers: BrowserExecutable[]): Promise<BrowserExecutable | undefined> {
  const items = installedBrowsers.map((browser) => ({ label: browser.name, description: browser.path, browser }));
  const options = { ...keepOpenOptions, title: 'Chrome: Set Up', placeHolder: 'Which browser are you signed in to?' };
  return (await vscode.window.showQuickPick(items, options))?.browser;
}

async function prepareCompanionDirectory(lanyard: Lanyard, browser?: BrowserExecutable): Promise<string> {
  if (!browser?.sandboxDataDirectory) return lanyard.home.companionDirectory;
  const copyDirectory = join(browser.sandboxDataDirectory, 'lanyard-companion');
  await lanyard.home.addCompanionCopy(copyDirectory);
  await lanyard.start();
  return copyDirectory;
}

/** Chrome ignores `chrome://` URLs on its command line and opens an empty tab instead. Only `open` on macOS works. */
function openExtensionsPage({ path, extensionsPage }: BrowserExecutable): void {
  const [program, args] =
    process.platform === 'darwin' ? ['open', ['-a', path.replace(/\/Contents\/MacOS\/.*/, '')]] : [path, []];
  // Errors are ignored, because the notification explains how to open the page manually.
  spawn(program, [...args, extensionsPage], { detached: true, stdio: 'ignore' })
    .on('error', ignoreError)
    .unref();
}
