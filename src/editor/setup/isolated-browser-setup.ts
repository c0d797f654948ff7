import { join } from 'node:path';
import * as vscode from 'vscode';
import { findIsolatedBrowserCandidates } from '../../browser/launch/executables.ts';
import { resolveIsolatedExecutable } from '../../browser/launch/isolated-browser.ts';
import type { Lanyard } from '../../lanyard.ts';
import { ignoreError } from '../../async/promises.ts';
import { showNotification } from '../commands.ts';
import { createSeparator, showMenu } from '../quick-pick.ts';
import { saveSetting } from '../settings.ts';

/** Each menu item requires confirmation in a modal, because it determines which executable Lanyard starts. */
export async function setUpIsolatedBrowser(lanyard: Lanyard): Promise<void> {
  const installedBrowsers = await findIsolatedBrowserCandidates();
  const currentPath = await resolveIsolatedExecutable(lanyard.readSetting).catch(ignoreError);
  const configuredBrowsers =
    currentPath && !installedBrowsers.some(({ path }) => path === currentPath)
      ? [{ name: 'From settings', path: currentPath }]
      : [];
  await showMenu(`Chrome: Set Up Isolated Browser${currentPath ? '' : ' (none is usable yet)'}`, [
    ...[...configuredBrowsers, ...installedBrowsers].map(({ name, path }) => ({
      label: name,
      description: path === currentPath ? 'in use' : '',
      detail: path,
      run: () => path !== currentPath && confirmInstalledBrowser(lanyard, name, path),
    })),
    createSeparator(),
    { label: 'Download Chrome for Testing…', run: () => confirmDownload(lanyard) },
  ]);
}

async function confirmInstalledBrowser({ prompts }: Lanyard, name: string, path: string): Promise<void> {
  if (await prompts.showModal(`Use ${name} as the isolated browser?`, `Lanyard will start ${path}.`, ['Use']))
    await saveExecutablePath(path);
}

async function confirmDownload({ prompts, home }: Lanyard): Promise<void> {
  const downloadDirectory = join(home.directory, 'browsers');
  const detail = `Lanyard downloads the stable version from Google, about 200 MB, keeps it in ${downloadDirectory} and uses it as the isolated browser. It does not update itself.`;
  if (!(await prompts.showModal('Download Chrome for Testing?', detail, ['Download']))) return;
  const { downloadChrome } = await import('../../browser/launch/chrome-for-testing.ts');
  const controller = new AbortController();
  const { signal } = controller;
  const options = { title: 'Downloading Chrome', location: vscode.ProgressLocation.Notification, cancellable: true };
  try {
    const path = await vscode.window.withProgress(options, (progress, cancellation) => {
      cancellation.onCancellationRequested(() => controller.abort());
      return downloadChrome({
        outputDirectory: downloadDirectory,
        signal,
        onProgress: (fraction) => progress.report({ increment: fraction * 100 }),
      });
    });
    await saveExecutablePath(path);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function saveExecutablePath(path: string): Promise<void> {
  await saveSetting('isolated.executablePath', path);
  showNotification(`The isolated browser is now ${path}.`, { Doctor: 'doctor' });
}
