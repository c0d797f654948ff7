import { installCodeServer } from '../scripts/code-server.js';
import { installDependencies } from '../scripts/dependencies.js';
import { withDisplay } from '../scripts/display.js';
import { wrapInNetworkNamespace } from '../scripts/network-namespace.js';
import { runProcess, runScript } from '../scripts/subprocess.js';
import { buildVsix } from '../scripts/vsix.js';
import { installPeers } from './peers/install.js';
import { parseOptions } from './options.js';

await runScript(async () => {
  const { suiteNames } = parseOptions();
  if (process.platform !== 'linux') throw new Error('The benchmark runs in code-server, which needs Linux.');
  await installDependencies();
  await buildVsix();
  await installCodeServer();
  if (suiteNames.includes('peers')) await installPeers();
  const command = [process.execPath, '--import=tsx', 'bench/run.js', ...process.argv.slice(2)];
  const [program, ...args] = wrapInNetworkNamespace(command) ?? command;
  return withDisplay((env) => runProcess(program, args, { env }));
});
