import * as vscode from 'vscode';
import { registerAgentCommands } from './editor/setup/agent-commands.ts';
import { registerCommands } from './editor/commands.ts';
import { showConfigureMenu } from './editor/setup/configure-menu.ts';
import { registerDashboard } from './editor/dashboard/dashboard-commands.ts';
import { registerDoctor } from './editor/doctor/doctor-command.ts';
import { exportTest } from './editor/export-test.ts';
import { registerLeaseCommands } from './editor/lease/lease-commands.ts';
import { startOutputLog } from './editor/output-log.ts';
import { createEditorAdapter } from './editor/editor-adapter.ts';
import { registerProblemReporter } from './editor/problems-panel.ts';
import { registerLeaseReminders } from './editor/lease/lease-reminders.ts';
import { setUpIsolatedBrowser } from './editor/setup/isolated-browser-setup.ts';
import { registerCompanionSetup } from './editor/setup/companion-setup.ts';
import { watchWindowChanges, startLanyard } from './editor/startup.ts';
import { registerStatusBar } from './editor/lease/status-bar.ts';
import { registerLanguageModelTools } from './editor/chat/language-model-tools.ts';
import { monitorWorkbench } from './editor/workbench-monitor.ts';
import { createLanyard, type Lanyard } from './lanyard.ts';

let activeLanyard: Lanyard | undefined;

/** Returns no extension API, because every other extension could call it. */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const editor = createEditorAdapter(context);
  const lanyard = createLanyard(editor);
  activeLanyard = lanyard;
  const log = vscode.window.createOutputChannel('Lanyard', { log: true });
  context.subscriptions.push(
    log,
    startOutputLog(lanyard, log),
    watchWindowChanges(lanyard, log),
    monitorWorkbench(lanyard, context.extension, log),
    registerLanguageModelTools(lanyard.pipeline),
    registerLeaseCommands(lanyard),
    registerLeaseReminders(lanyard),
    registerStatusBar(lanyard),
    registerCompanionSetup(lanyard),
    registerDashboard(lanyard, context.extension),
    registerAgentCommands(lanyard),
    registerDoctor(lanyard, editor.distDirectory),
    registerProblemReporter(lanyard),
    registerCommands({
      exportTest: () => exportTest(lanyard),
      configure: () => showConfigureMenu(lanyard, context.secrets),
      setUpIsolated: () => setUpIsolatedBrowser(lanyard),
    }),
  );
  await startLanyard(lanyard, log);
}

export async function deactivate(): Promise<void> {
  await activeLanyard?.close();
}
