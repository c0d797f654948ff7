import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { getCodeServerCommand, waitForListeningUrl } from '../../../scripts/code-server.js';
import { vsixPath } from '../../../scripts/vsix.js';

const defaultWorkbenchSettings = {
  'workbench.startupEditor': 'none',
  'workbench.reduceMotion': 'on',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.startupPrompt': 'never',
  'remote.autoForwardPorts': false,
  'git.enabled': false,
  // Keeps each tool's progress message visible.
  'chat.agent.collapseCompletedResponses': false,
  'chat.agent.thinking.collapsedTools': 'off',
};

export async function writeJson(path, value) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, JSON.stringify(value, null, 2));
}

/** Starts code-server with the VSIX and the runner extension. It writes only inside `stateDirectory`. */
export async function startCodeServer(stateDirectory, { settings, copilot, trust, env: extraEnv }) {
  if (!existsSync(vsixPath)) throw new Error(`${vsixPath} does not exist. Run \`npm run package\` first.`);
  const {
    node,
    args,
    env: inheritedEnv,
    userDataDirectory,
    extensionsDirectory,
  } = await getCodeServerCommand(stateDirectory);
  const nonXdgVariables = Object.entries(inheritedEnv).filter(([name]) => !name.startsWith('XDG_'));
  const env = { ...Object.fromEntries(nonXdgVariables), HOME: stateDirectory, TMPDIR: stateDirectory, ...extraEnv };

  const allSettings = { ...defaultWorkbenchSettings, 'chat.disableAIFeatures': !copilot, ...settings };
  await writeJson(join(userDataDirectory, 'User/settings.json'), allSettings);
  // VS Code saves a setting that is in both files to the Machine file, from which Lanyard's settings are not read.
  const machineSettings = Object.entries(allSettings).filter(([key]) => !key.startsWith('lanyard.'));
  await writeJson(join(userDataDirectory, 'Machine/settings.json'), Object.fromEntries(machineSettings));
  if (copilot) {
    await writeJson(join(userDataDirectory, 'User/chatLanguageModels.json'), [
      { name: 'Scripted', vendor: 'scripted' },
    ]);
  }
  // The first installation also registers the extensions that are already in `extensionsDirectory`.
  await cp(new URL('./runner', import.meta.url), join(extensionsDirectory, 'lanyard-test.runner-0.0.1'), {
    recursive: true,
  });
  await promisify(execFile)(node, [...args, '--install-extension', vsixPath], { env });

  const serverArgs = ['--bind-addr=127.0.0.1:0', '--auth=none', ...(trust ? ['--disable-workspace-trust'] : [])];
  const child = spawn(node, [...args, ...serverArgs], { env, detached: true });
  const closed = once(child, 'close');
  const killGroup = () => {
    try {
      process.kill(-Number(child.pid), 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  process.on('exit', killGroup);
  return {
    url: await waitForListeningUrl(child),
    async close() {
      process.off('exit', killGroup);
      killGroup();
      await closed;
    },
  };
}
