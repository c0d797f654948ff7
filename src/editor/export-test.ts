import * as vscode from 'vscode';
import { generatePlaywrightTest } from '../browser/recording/playwright-test.ts';
import type { AgentRecording } from '../browser/recording/recording-store.ts';
import type { Lanyard } from '../lanyard.ts';
import { showNotification } from './commands.ts';
import { showMenu } from './quick-pick.ts';

export async function exportTest({ recordings, redactor, lease }: Lanyard): Promise<void> {
  const openTestDocument = async (recording: AgentRecording): Promise<void> => {
    const content = await generatePlaywrightTest(recording, (text) => redactor.redact(text));
    // The lease may have ended while the menu was open, which clears the secrets registered in `redactor`.
    if (!lease.grant || !recordings.getAll().includes(recording))
      return showNotification('The recorded steps were erased when the lease ended.');
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'typescript', content }));
  };
  const [firstRecording, ...otherRecordings] = recordings.getAll();
  if (!firstRecording)
    return showNotification('No agent has run a step under this lease, so there is nothing to export.');
  if (!otherRecordings.length) return openTestDocument(firstRecording);
  await showMenu(
    'Whose steps?',
    [firstRecording, ...otherRecordings].map((recording) => ({
      label: recording.agentName,
      description: redactor.redact(recording.entries.at(-1)?.previousUrl ?? ''),
      run: () => openTestDocument(recording),
    })),
  );
}
