import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { logStep, findProgram } from './subprocess.js';

async function waitForFirstOutput(child, stream) {
  const exitRejection = once(child, 'exit').then(() => Promise.reject(new Error(`${child.spawnfile} did not start.`)));
  const [chunk] = await Promise.race([once(stream, 'data'), exitRejection]);
  return String(chunk).trim();
}

/** Calls `callback(env)` with a display for headed browsers: the existing one, or Xvfb with a window manager. */
export async function withDisplay(callback) {
  // A TCP display, such as that of `ssh -X`, is unreachable from a network namespace.
  if (process.platform !== 'linux' || process.env.DISPLAY?.startsWith(':')) return callback(process.env);
  if (!findProgram('Xvfb') || !findProgram('openbox')) {
    throw new Error('Install Xvfb and openbox (Debian: apt install xvfb openbox), or set DISPLAY.');
  }
  logStep('Starting a virtual display');
  const displayServer = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let windowManager;
  try {
    const env = { ...process.env, DISPLAY: `:${await waitForFirstOutput(displayServer, displayServer.stdout)}` };
    windowManager = spawn('openbox', ['--startup', 'echo ready'], { env, stdio: ['ignore', 'pipe', 'ignore'] });
    await waitForFirstOutput(windowManager, windowManager.stdout);
    return await callback(env);
  } finally {
    windowManager?.kill();
    displayServer.kill();
  }
}
