import * as vscode from 'vscode';
import type { ConsoleEntry } from '../browser/logs/console-log.ts';
import { findFirstUserFrame } from '../browser/logs/sources/source-resolver.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import type { Lanyard } from '../lanyard.ts';
import { ignoreError } from '../async/promises.ts';
import { isLoopback } from '../protocol/rules/urls.ts';
import { registerPageSecrets } from '../tools/pipeline/run-on-tab.ts';
import { toDisposable } from './commands.ts';
import { toWorkspaceUri } from './workspace-adapter.ts';

const maxErrorsPerTab = 100;

type FileDiagnostics = [vscode.Uri, vscode.Diagnostic[]];

interface TrackedError {
  tab: Tab;
  entry: ConsoleEntry;
  /** The diagnostic at the most recently resolved source location. */
  problem?: FileDiagnostics;
  /** Whether the file on disk is still the source of the code that threw. */
  isCurrent: boolean;
}

function hasUnsavedEdits(uri: vscode.Uri): boolean {
  return vscode.workspace.textDocuments.some((document) => document.isDirty && isSameUri(document.uri, uri));
}

function formatProblemKey([uri, diagnostics]: FileDiagnostics): string {
  return JSON.stringify([uri.toString(), diagnostics.map(({ range, source, message }) => [range, source, message])]);
}

function isSameUri(uri: vscode.Uri, otherUri: vscode.Uri | undefined): boolean {
  return uri.toString() === otherUri?.toString();
}

async function createProblem(
  lanyard: Lanyard,
  tab: Tab,
  { text, stack }: ConsoleEntry,
): Promise<FileDiagnostics | undefined> {
  const [frames] = await Promise.all([lanyard.sources.resolveStack(tab, stack), registerPageSecrets(tab, lanyard)]);
  const frame = findFirstUserFrame(frames);
  if (!frame?.file) return undefined;
  const start = new vscode.Position(frame.line - 1, frame.column - 1);
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(start, start),
    lanyard.redactor.redact(text).slice(0, 1000),
  );
  diagnostic.source = `Chrome ${tab.id}`;
  return [toWorkspaceUri(frame.file), [diagnostic]];
}

/** Shows the uncaught errors of assigned tabs on loopback hosts in the Problems panel, until navigation or release. */
export function registerProblemReporter(lanyard: Lanyard): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection('lanyard');
  const errorsByTab = new Map<Tab, Map<string, TrackedError>>();
  const listErrors = (): TrackedError[] => [...errorsByTab.values()].flatMap((tabErrors) => [...tabErrors.values()]);
  const findErrorsInFile = (uri: vscode.Uri): TrackedError[] =>
    listErrors().filter(({ problem }) => isSameUri(uri, problem?.[0]));
  const publishDiagnostics = (): void => {
    const currentProblems = listErrors().flatMap(({ problem, isCurrent }) => (problem && isCurrent ? [problem] : []));
    // Each execution of a script has its own id, so one error can be tracked more than once.
    const uniqueProblems = new Map(currentProblems.map((problem) => [formatProblemKey(problem), problem]));
    collection.clear();
    collection.set([...uniqueProblems.values()].filter(([uri]) => !hasUnsavedEdits(uri)));
  };
  const clearTabErrors = (tab: Tab): void => {
    if (errorsByTab.delete(tab)) publishDiagnostics();
  };

  async function locateError(error: TrackedError): Promise<void> {
    const problem = await createProblem(lanyard, error.tab, error.entry);
    error.isCurrent = !!problem;
    error.problem = problem ?? error.problem;
    publishDiagnostics();
  }

  /**
   * Resolves the locations again: a diagnostic does not follow its line, and hot reload replaces code without a
   * navigation.
   */
  function relocateErrors(uri: vscode.Uri): void {
    for (const error of findErrorsInFile(uri)) locateError(error).catch(ignoreError);
  }

  async function trackError(tab: Tab, entry: ConsoleEntry): Promise<void> {
    if (!entry.isUncaught || !isLoopback(tab.url)) return;
    const tabErrors = errorsByTab.get(tab) ?? new Map<string, TrackedError>();
    const key = JSON.stringify([entry.text, entry.stack[0]]);
    if (tabErrors.has(key) || tabErrors.size >= maxErrorsPerTab) return;
    const error = { tab, entry, isCurrent: false };
    errorsByTab.set(tab, tabErrors.set(key, error));
    await locateError(error);
  }

  function watchTab(tab: Tab): void {
    let { commitCount } = tab.navigation;
    const onConsoleError = (entry: ConsoleEntry): void => void trackError(tab, entry).catch(ignoreError);
    const unsubscribers: (() => void)[] = [
      tab.consoleLog.errorLogged.on(onConsoleError),
      tab.events.on(() => {
        if (commitCount !== tab.navigation.commitCount) clearTabErrors(tab);
        commitCount = tab.navigation.commitCount;
      }),
      tab.released.on(() => {
        unsubscribers.forEach((unsubscribe) => unsubscribe());
        clearTabErrors(tab);
      }),
    ];
    // On attach, Chrome replays the errors that the page threw before it was claimed.
    tab.consoleLog.entries.forEach(onConsoleError);
  }

  const watcher = vscode.workspace.createFileSystemWatcher('**/*');
  const refreshDocument = ({ uri }: vscode.TextDocument): void => {
    if (findErrorsInFile(uri).length) publishDiagnostics();
  };

  return vscode.Disposable.from(
    collection,
    watcher,
    watcher.onDidCreate(relocateErrors),
    watcher.onDidChange(relocateErrors),
    watcher.onDidDelete(relocateErrors),
    vscode.workspace.onDidChangeTextDocument(({ document }) => refreshDocument(document)),
    vscode.workspace.onDidCloseTextDocument(refreshDocument),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => relocateErrors(uri)),
    toDisposable(
      lanyard.browser.tabs.tabAssigned.on(watchTab),
      lanyard.leaseScope.addTeardown(() => [...errorsByTab.keys()].forEach(clearTabErrors)),
    ),
  );
}
