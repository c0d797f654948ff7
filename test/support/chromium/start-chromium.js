import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { WebSocket } from 'ws';
import { waitUntil } from '../wait-until.js';

/** Flags that disable external name resolution and background traffic, and resolve `*.test` to loopback. */
export const offlineFlags = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

export function findChromiumPath() {
  const candidatePaths = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    process.env.PATH.split(delimiter).map((directory) => join(directory, name)),
  );
  const executablePath = [process.env.LANYARD_TEST_CHROME, ...candidatePaths].find((path) => path && existsSync(path));
  if (!executablePath) throw new Error('Install Chromium, or set LANYARD_TEST_CHROME to a Chrome executable.');
  return executablePath;
}

/**
 * Starts a Chromium that represents the user's browser. It is headed by default and spawned directly, because the
 * launch flags of Playwright and Puppeteer disable the background throttling that Lanyard must handle. `sendCommand`
 * uses a separate CDP connection, so tests can inspect pages and simulate user input without Lanyard. `companion` is a
 * comma-separated list of extension directories, and `profile` an existing user data directory.
 */
export async function startChromium({
  companion,
  profile,
  args = [],
  headless = false,
  executablePath = findChromiumPath(),
} = {}) {
  const profileDirectory = profile ?? (await mkdtemp(join(tmpdir(), 'lanyard-test-chrome-')));
  if (!profile) {
    // Users have developer mode enabled. Without it, Chrome disables an unpacked extension when it reloads.
    await mkdir(join(profileDirectory, 'Default'));
    await writeFile(
      join(profileDirectory, 'Default/Preferences'),
      JSON.stringify({ extensions: { ui: { developer_mode: true } } }),
    );
  }
  const portFile = join(profileDirectory, 'DevToolsActivePort');
  await rm(portFile, { force: true });
  const flags = [
    `--user-data-dir=${profileDirectory}`,
    '--remote-debugging-port=0',
    '--window-size=1280,860',
    ...offlineFlags,
  ];
  if (companion) flags.push(`--load-extension=${companion}`);
  if (headless) flags.push('--headless');
  const child = spawn(executablePath, [...flags, ...args, 'about:blank'], { stdio: 'ignore' });
  const exited = once(child, 'exit');
  const [port, path] = await waitUntil(async () => {
    const lines = (await readFile(portFile, 'utf8').catch(() => '')).split('\n');
    return lines[1] && lines;
  }, 60_000);

  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`);
  await once(socket, 'open');
  const pendingRequests = new Map();
  const events = new EventEmitter();
  let lastId = 0;
  socket.on('error', () => {});
  socket.on('message', (data) => {
    const { id, result, error, method, params, sessionId } = JSON.parse(data);
    if (method) events.emit(`${sessionId} ${method}`);
    // Chrome never responds to the pending commands of a session that detaches.
    if (method === 'Target.detachedFromTarget')
      for (const request of pendingRequests.values())
        if (request.sessionId === params.sessionId) request.reject(new Error(`Session ${params.sessionId} detached.`));
    if (error) pendingRequests.get(id)?.reject(new Error(error.message));
    else pendingRequests.get(id)?.resolve(result);
    pendingRequests.delete(id);
  });
  const sendCommand = (method, params = {}, sessionId) =>
    new Promise((resolve, reject) => {
      pendingRequests.set(++lastId, { resolve, reject, sessionId });
      socket.send(JSON.stringify({ id: lastId, method, params, sessionId }));
    });

  const waitForTarget = (predicate) =>
    waitUntil(async () => (await sendCommand('Target.getTargets')).targetInfos.find(predicate));

  /** Attaches to the first target that matches `predicate` while `callback(sendToTarget)` runs. */
  async function withTarget(predicate, callback) {
    const { targetId } = await waitForTarget(predicate);
    const { sessionId } = await sendCommand('Target.attachToTarget', { targetId, flatten: true });
    try {
      return await callback((method, params) => sendCommand(method, params, sessionId));
    } finally {
      await sendCommand('Target.detachFromTarget', { sessionId }).catch(() => {});
    }
  }

  const evaluateInTarget = (predicate, expression) =>
    withTarget(predicate, async (sendToTarget) => {
      const reply = await sendToTarget('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true });
      if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception?.description);
      return reply.result.value;
    });

  const isWorker = ({ type, url }) => type === 'service_worker' && url.endsWith('/worker.js');

  return {
    pid: child.pid,
    port: Number(port),
    profileDirectory,
    sendCommand,
    waitForTarget,
    withTarget,
    isWorker,
    /** Evaluates `expression` in the first page or frame whose URL contains `urlPart`. */
    evaluateInPage: (urlPart, expression) =>
      evaluateInTarget(({ type, url }) => /page|iframe/.test(type) && url.includes(urlPart), expression),
    /** Evaluates `expression` in the companion's service worker, where the `chrome.*` APIs are available. */
    evaluateInWorker: (expression) => evaluateInTarget(isWorker, expression),
    /** Crashes the process of `targetId`, and waits for it to exit. */
    async crashTarget(targetId) {
      const { sessionId } = await sendCommand('Target.attachToTarget', { targetId, flatten: true });
      const exitEvents = ['targetCrashed', 'detached'].map((name) => once(events, `${sessionId} Inspector.${name}`));
      await Promise.race([...exitEvents, sendCommand('Page.crash', {}, sessionId)]);
      await sendCommand('Target.detachFromTarget', { sessionId }).catch(() => {});
    },
    async close({ keepProfile = false, signal } = {}) {
      if (signal) child.kill(signal);
      else sendCommand('Browser.close').catch(() => {});
      await exited;
      socket.terminate();
      if (!keepProfile) await rm(profileDirectory, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
