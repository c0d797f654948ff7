// Runs the test files named in the arguments, or all of them, and prepares only what their tiers need.
import { installCodeServer } from './code-server.js';
import { installDependencies } from './dependencies.js';
import { withDisplay } from './display.js';
import { wrapInNetworkNamespace } from './network-namespace.js';
import { logStep, runProcess, runScript } from './subprocess.js';
import { buildVsix } from './vsix.js';

const tiers = ['unit', 'browser', 'editor', 'stress'];
const testPathPattern = new RegExp(`(?:^|[\\\\/])test[\\\\/](${tiers.join('|')})(?:$|[\\\\/])`);

/** Returns the tier of the test file or directory `path`, or undefined if `path` is another mocha argument. */
function findTier(path) {
  return testPathPattern.exec(path)?.[1];
}

await runScript(async () => {
  await installDependencies();
  const args = process.argv.slice(2);
  if (!args.some(findTier)) args.unshift(...tiers.map((tier) => `test/${tier}`));
  const selectedTiers = new Set(args.map(findTier).filter(Boolean));

  const mochaOptions = [
    '--reporter=./scripts/reporter.cjs',
    '--recursive',
    '--extension=.test.js',
    '--fail-zero',
    '--exit',
  ];
  const mochaCommand = [process.execPath, 'node_modules/mocha/bin/mocha.js', ...mochaOptions, ...args];
  const [program, ...programArgs] = wrapInNetworkNamespace(mochaCommand) ?? mochaCommand;
  const runMocha = (env) => {
    logStep('Testing');
    return runProcess(program, programArgs, { env });
  };

  selectedTiers.delete('unit');
  if (selectedTiers.size === 0) return runMocha(process.env);

  const { findChromiumPath } = await import('../test/support/chromium/start-chromium.js');
  // Throws with installation advice before anything slow starts.
  findChromiumPath();
  if (selectedTiers.has('editor')) {
    await buildVsix();
    if (process.platform === 'linux') await installCodeServer();
  }
  return withDisplay(runMocha);
});
