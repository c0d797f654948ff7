import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { startChromium } from '../chromium/start-chromium.js';
import { waitUntil } from '../wait-until.js';

/** Starts a headed Chromium with the extension directory `companion`, and waits until `editor` shows the connection. */
export async function connectChrome(editor, companion = join(editor.home, 'extension')) {
  const chrome = await startChromium({ companion });
  await editor.page.locator('.statusbar-item[id^="lanyard.lanyard"] [aria-label*="Connected to"]').waitFor();
  return chrome;
}

export const waitForStatusText = (editor, pattern) =>
  waitUntil(async () => pattern.test(await editor.getStatusText()), 30_000);

/** Waits for a notification that matches `pattern`, and returns its message. */
export const waitForNotification = (editor, pattern) =>
  waitUntil(async () => (await editor.getNotifications()).find((message) => pattern.test(message)), 30_000);

export const executeCommand = (editor, ...idAndArguments) =>
  editor.evaluateInExtensionHost(
    (vscode, ...args) => vscode.commands.executeCommand(...args).then(() => true),
    ...idAndArguments,
  );

export const setSetting = (editor, key, value) =>
  editor.evaluateInExtensionHost(
    (vscode, settingKey, settingValue) =>
      vscode.workspace.getConfiguration().update(settingKey, settingValue ?? undefined, true),
    key,
    value,
  );

export const getSetting = (editor, key) =>
  editor.evaluateInExtensionHost((vscode, settingKey) => vscode.workspace.getConfiguration().get(settingKey), key);

export async function grantLease(editor) {
  await editor.runCommand('Chrome: Authorize');
  await editor.answerModal('15 minutes');
  await waitForStatusText(editor, /^Chrome: 15m$/);
}

/** Fills `text` into the input box whose prompt or title contains `promptText`, and presses Enter. */
export async function submitInputBox(editor, promptText, text) {
  const inputBox = editor.page
    .locator('.quick-input-widget')
    .filter({ hasText: promptText })
    .locator('.quick-input-box input');
  await inputBox.fill(text);
  await inputBox.press('Enter');
}

/** Creates an executable at `path` that only logs its arguments. Returns a function that reads the log. */
export async function createFakeProgram(path) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, '#!/bin/sh\necho "$@" >> "$0.ran"\n');
  await chmod(path, 0o755);
  return () => readFile(`${path}.ran`, 'utf8').catch(() => '');
}

/** Changes PATH inside the extension host, because VS Code takes its PATH from a login shell. */
export const prependToPath = (editor, directory) =>
  editor.evaluateInExtensionHost(
    (_vscode, prefix) => (process.env.PATH = prefix + process.env.PATH),
    directory + delimiter,
  );
