import { installDependencies } from './dependencies.js';
import { withDisplay } from './display.js';
import { logStep, runScript } from './subprocess.js';
import { buildBundles } from './vsix.js';

await runScript(async () => {
  await installDependencies();
  await buildBundles();
  const { runHostSuiteOnDesktop } = await import('../test/support/editor/desktop.js');
  logStep('Testing in desktop VS Code');
  await withDisplay(runHostSuiteOnDesktop);
});
