import assert from 'node:assert/strict';
import { join } from 'node:path';
import {
  executeCommand,
  createFakeProgram,
  waitForNotification,
  prependToPath,
} from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';
import { createDashboardPage } from './dashboard-page.js';
import { createTempDirectory } from '../../support/temp-directory.js';

export function describeDisconnected(fixture) {
  describe('without Chrome', () => {
    const { assertAccessible, getButton, waitForText, selectView } = createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(async () => {
      await editor.runCommand('Chrome: Open Dashboard');
      await editor.page.getByRole('tab', { name: 'Chrome Dashboard' }).waitFor();
      await fixture.openDashboard();
    });

    it('shows the empty state of each view while locked', async () => {
      await waitForText('Chrome is not connected.');
      await waitForText('Every tool call shows here');
      await assertAccessible();
      await editor.takeScreenshot('dashboard-locked');
      await selectView('Screenshots');
      await waitForText('stay here until the lease ends');
      await selectView('Captures');
      await waitForText('stored here in full');
      await selectView('Activity');
    });

    it('runs no script and loads nothing without its nonce', async () => {
      const violations = await fixture.webview.evaluate(async (url) => {
        const directives = [];
        const bothViolations = new Promise((resolve) =>
          addEventListener(
            'securitypolicyviolation',
            (event) => directives.push(event.effectiveDirective) === 2 && resolve(),
          ),
        );
        document.head.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
        new Image().src = url;
        await bothViolations;
        return [...directives.sort(), window.ran ?? false];
      }, server.getUrl('/remote.png'));
      assert.deepEqual(violations, ['img-src', 'script-src-elem', false]);
      assert.deepEqual(server.requests, []);
    });

    async function assertButtonStartsSetup(buttonName) {
      const programDirectory = createTempDirectory('programs');
      const readEdgeArguments = await createFakeProgram(join(programDirectory, 'microsoft-edge'));
      await prependToPath(editor, programDirectory);
      await getButton(buttonName).click();
      await editor.selectQuickPickItem('Edge');
      await waitForNotification(editor, /In Edge, go to edge:\/\/extensions/);
      assert.equal(await waitUntil(readEdgeArguments), 'edge://extensions\n');
      await editor.page.getByText('Load the companion in your browser').waitFor();
      await executeCommand(editor, 'notifications.clearAll');
      await fixture.openDashboard();
    }

    it('starts Set Up from its button', () => assertButtonStartsSetup('Set Up Chrome'));

    it('reports that Chrome disconnected, and offers Set Up and Doctor', async () => {
      await fixture.connectChrome();
      await waitForText('Connected to Chrom');
      await fixture.grantLease();
      await fixture.disconnectChrome();
      await fixture.webview.getByRole('region', { name: 'Tabs' }).getByText('Chrome is not connected.').waitFor();
      await assertAccessible();
      await editor.takeScreenshot('dashboard-disconnected');
      await assertButtonStartsSetup('Set Up');
      await getButton('Doctor').click();
      await editor.page.getByRole('tab', { name: /Lanyard Doctor/ }).waitFor();
    });
  });
}
