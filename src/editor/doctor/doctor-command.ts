import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { registerCommands } from '../commands.ts';
import { listInvalidSettings } from '../settings.ts';
import { runChecks } from './checks.ts';
import { type DoctorFinding, formatFindings } from './doctor-finding.ts';

const reportUri = vscode.Uri.from({ scheme: 'lanyard-doctor', path: 'Lanyard Doctor' });

export function registerDoctor(lanyard: Lanyard, distDirectory: string): vscode.Disposable {
  const changeEmitter = new vscode.EventEmitter<vscode.Uri>();
  let report = 'Run Chrome: Doctor to check again.\n';
  let pendingRun: Promise<void> | undefined;

  function updateReport(findings: DoctorFinding[], isComplete: boolean): void {
    report = lanyard.redactor.redact(formatFindings(findings, isComplete));
    changeEmitter.fire(reportUri);
  }

  async function runDoctor(): Promise<void> {
    const findings: DoctorFinding[] = [];
    updateReport(findings, false);
    for await (const finding of runChecks(lanyard, { distDirectory, invalidSettings: listInvalidSettings() })) {
      findings.push(finding);
      updateReport(findings, false);
    }
    updateReport(findings, true);
  }

  return vscode.Disposable.from(
    changeEmitter,
    vscode.workspace.registerTextDocumentContentProvider(reportUri.scheme, {
      onDidChange: changeEmitter.event,
      provideTextDocumentContent: () => report,
    }),
    registerCommands({
      async doctor() {
        pendingRun ??= runDoctor().finally(() => (pendingRun = undefined));
        await Promise.all([pendingRun, vscode.window.showTextDocument(reportUri, { preview: false })]);
        // VS Code misses change events that fire while the document is opening.
        changeEmitter.fire(reportUri);
      },
    }),
  );
}
