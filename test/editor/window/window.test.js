import assert from 'node:assert/strict';
import { useDashboardFixture } from '../../support/editor/dashboard-fixture.js';
import { describeInEditor } from '../../support/editor/editor-fixture.js';
import { hostSuitePath, runHostSuiteOnDesktop } from '../../support/editor/desktop.js';
import { describeProblemsAndExport } from './problems-and-export.js';
import { unsafeSettings, describeLeaseCommands } from './lease.js';
import { describeExternalAgents } from './external-agents.js';

describeInEditor('a VS Code window', () => {
  const fixture = useDashboardFixture(unsafeSettings);

  it('passes the extension host suite', async () => {
    const passedTitles = await fixture.editor.evaluateInExtensionHost(
      (_vscode, path) => require(path).run(),
      hostSuitePath,
    );
    assert.ok(passedTitles.includes('Lanyard in the extension host activates'));
  });

  for (const describeSuite of [describeLeaseCommands, describeProblemsAndExport, describeExternalAgents])
    describeSuite(fixture);
});

if (process.platform !== 'linux') {
  describe('the extension host suite in desktop VS Code', () => {
    // The first run downloads VS Code.
    it('passes', () => runHostSuiteOnDesktop()).timeout(900_000);
  });
}
