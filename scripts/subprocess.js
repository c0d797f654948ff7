import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const rootDirectory = fileURLToPath(new URL('..', import.meta.url));

const isWindows = process.platform === 'win32';

export function findProgram(name) {
  // Debian keeps `ip` in sbin, which is not on an ordinary user's PATH.
  return [...process.env.PATH.split(delimiter), '/usr/sbin']
    .flatMap((directory) => (isWindows ? ['.exe', '.cmd'] : ['']).map((extension) => join(directory, name + extension)))
    .find((path) => existsSync(path));
}

export function logStep(step) {
  console.log(`> ${step}`);
}

/** Runs `program`, by default with inherited stdio, and returns its exit code. */
export async function runProcess(program, args, options = {}) {
  const spawnOptions = { cwd: rootDirectory, stdio: 'inherit', ...options };
  // Windows runs a .cmd file only through the shell, which splits at spaces.
  const child = program.endsWith('.cmd')
    ? spawn([program, ...args].map((argument) => `"${argument}"`).join(' '), { ...spawnOptions, shell: true })
    : spawn(program, args, spawnOptions);
  const killChild = () => child.kill();
  process.on('SIGINT', killChild).on('SIGTERM', killChild);
  try {
    const [exitCode] = await once(child, 'exit');
    return exitCode ?? 1;
  } finally {
    process.off('SIGINT', killChild).off('SIGTERM', killChild);
  }
}

export async function runProcessOrThrow(program, args, options) {
  const exitCode = await runProcess(program, args, options);
  if (exitCode !== 0) throw new Error(`Failed with exit code ${exitCode}: ${program} ${args.join(' ')}`);
}

export function runNpm(args, options) {
  return runProcessOrThrow(
    isWindows ? findProgram('npm') : 'npm',
    [...args, '--no-audit', '--no-fund', '--loglevel=error'],
    options,
  );
}

/** Runs `script` and sets the exit code to its result. On an error, prints the message without the stack trace. */
export async function runScript(script) {
  try {
    process.exitCode = await script();
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
