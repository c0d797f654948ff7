import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { cacheDirectory, getCodeServerCommand, waitForListeningUrl } from './code-server.js';
import { installDependencies } from './dependencies.js';
import { logStep, findProgram, runScript, rootDirectory, runProcessOrThrow } from './subprocess.js';
import { buildBundles, buildVsix, vsixPath } from './vsix.js';

const workspaceFolders = process.argv
  .slice(2)
  .map((workspaceFolder) => resolve(process.env.INIT_CWD ?? '.', workspaceFolder));

async function openDesktopEditor(codePath) {
  await buildBundles();
  logStep('Opening VS Code with Lanyard. Run "Chrome: Authorize" from the Command Palette.');
  await runProcessOrThrow(codePath, [
    '--new-window',
    `--extensionDevelopmentPath=${rootDirectory}`,
    ...workspaceFolders,
  ]);
}

async function startCodeServer() {
  if (process.platform === 'win32') throw new Error('Install VS Code, with its `code` command on the PATH.');
  await buildVsix();
  const stateDirectory = join(cacheDirectory, 'editor');
  const { node, args, env } = await getCodeServerCommand(stateDirectory);
  const password = randomBytes(12).toString('hex');
  await mkdir(stateDirectory, { recursive: true, mode: 0o700 });
  await writeFile(join(stateDirectory, 'config.yaml'), `auth: password\npassword: '${password}'\n`, { mode: 0o600 });
  // Either variable would override the password in config.yaml.
  delete env.PASSWORD;
  delete env.HASHED_PASSWORD;

  logStep('Installing Lanyard in code-server');
  await runProcessOrThrow(node, [...args, '--force', '--install-extension', vsixPath], { env });
  const server = spawn(
    node,
    [...args, '--bind-addr=127.0.0.1:0', ...(workspaceFolders.length > 0 ? workspaceFolders : [rootDirectory])],
    { env },
  );
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => server.kill());
  const url = await waitForListeningUrl(server);
  console.log(`\nOpen      ${url}\nPassword  ${password}\n`);
  console.log('Then run "Chrome: Authorize" from the Command Palette (F1). Ctrl+C stops the editor.');
  const [exitCode] = await once(server, 'exit');
  return exitCode ?? 0;
}

await runScript(async () => {
  await installDependencies();
  const hasDesktop = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const codePath = hasDesktop && findProgram('code');
  return codePath ? openDesktopEditor(codePath) : startCodeServer();
});
