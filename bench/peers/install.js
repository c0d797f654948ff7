import { chmod, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDirectory } from '../../scripts/code-server.js';
import { logStep, runNpm } from '../../scripts/subprocess.js';

const pinnedPackages = ['@playwright/mcp@0.0.88', 'chrome-devtools-mcp@1.17.0', 'agent-browser@0.41.2'];
const installDirectory = join(cacheDirectory, 'peers');

export const peerExecutables = {
  playwright: join(installDirectory, 'node_modules/@playwright/mcp/cli.js'),
  devtools: join(installDirectory, 'node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js'),
  agentBrowser: join(installDirectory, `node_modules/agent-browser/bin/agent-browser-linux-${process.arch}`),
};

export async function installPeers() {
  logStep(`Installing ${pinnedPackages.join(', ')} in ${installDirectory}`);
  await mkdir(installDirectory, { recursive: true });
  await runNpm([
    'install',
    '--prefix',
    installDirectory,
    '--ignore-scripts',
    '--save-exact',
    '--prefer-offline',
    ...pinnedPackages,
  ]);
  await chmod(peerExecutables.agentBrowser, 0o755);
}
