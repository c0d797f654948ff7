import { installCodeServer } from './code-server.js';
import { withDisplay } from './display.js';
import { wrapInNetworkNamespace, namespaceRequirements } from './network-namespace.js';
import { runProcess, runScript } from './subprocess.js';

await runScript(async () => {
  if (process.argv.length < 3) throw new Error('Usage: node scripts/offline.js COMMAND [ARGUMENT...]');
  const command = wrapInNetworkNamespace(process.argv.slice(2));
  if (!command) throw new Error(`Cannot create a network namespace. ${namespaceRequirements}`);
  await installCodeServer();
  return withDisplay((env) => runProcess(command[0], command.slice(1), { env, cwd: process.cwd() }));
});
