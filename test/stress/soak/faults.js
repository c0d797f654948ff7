import { waitUntil } from '../../support/wait-until.js';
import { setClockAhead } from './clock.js';
import { leaseDurationMs } from './window-process.js';
import { reportsClosedTab, reportsFullDisk } from '../../support/results/result-parsers.js';

/*
 * A fault is a function `(environment, random)` that returns `affectedAgents`, whose calls may fail, and `injectFault`,
 * which resolves when the disrupted components are restored.
 * The first window and the second profile are never restarted, so that their heap sizes reflect the whole run.
 */

const createBrowserFault = (injectFault) => (environment) => {
  const [profile] = environment.profiles;
  const affectedAgents = environment.agents.filter(({ window }) => window.profile === profile);
  return { affectedAgents, injectFault: () => injectFault(profile, environment) };
};

const createWindowFault = (exitMode) => (environment, random) => {
  const window = random.pick(environment.windows.slice(1));
  return {
    affectedAgents: environment.agents.filter((agent) => agent.window === window),
    async injectFault() {
      await window.terminate(exitMode);
      await window.start();
      await window.selectProfileAndGrantLease();
    },
  };
};

const createTabFault = (injectFault) => (environment, random) => {
  const agent = random.pick(environment.agents.filter(({ tabMode }) => tabMode === 'signed-in'));
  const { profile } = agent.window;
  // Earlier faults may have left more tabs on `agent.host`. The fault applies to all of them.
  const evaluateForEachTab = (code) =>
    profile.evaluateInWorker(`chrome.tabs.query({ url: 'http://${agent.host}/*' }).then((tabs) =>
      Promise.allSettled(tabs.map(({ id }) => ${code})))`);
  return {
    affectedAgents: [agent],
    injectFault: () => injectFault({ agent, profile, evaluateForEachTab, environment }),
  };
};

async function triggerInfiniteLoop({ agent, environment }) {
  environment.loopingHosts.add(agent.host);
  await agent.waitForEvent('inputDelivered');
}

export const faults = {
  'service worker stopped': createBrowserFault(async (profile, { windows: [window] }) => {
    const [{ targetId }, disconnectCount] = await Promise.all([
      profile.waitForWorker(),
      window.sendCommand('getDisconnectCount'),
    ]);
    await profile.chrome.sendCommand('Target.closeTarget', { targetId });
    // The companion must restart its own worker, so the recovery time is measured from the disconnect.
    await waitUntil(async () => (await window.sendCommand('getDisconnectCount')) > disconnectCount, 60_000);
  }),
  'companion reloaded': createBrowserFault(async (profile) => {
    const { targetId } = await profile.waitForWorker();
    await profile.evaluateInWorker('void setTimeout(() => chrome.runtime.reload())');
    await profile.waitForWorker(targetId);
  }),
  'Chrome killed': createBrowserFault(async (profile) => {
    await profile.chrome.close({ keepProfile: true, signal: 'SIGKILL' });
    await profile.launch();
    await profile.openUserForm();
  }),
  'extension host killed': createWindowFault('kill'),
  'window reloaded': createWindowFault('close'),
  'renderer crashed': createTabFault(({ agent, profile }) => profile.crashAttachedTab(agent.url)),
  'tab closed': createTabFault(({ evaluateForEachTab }) => evaluateForEachTab('chrome.tabs.remove(id)')),
  'tab discarded': createTabFault(({ evaluateForEachTab }) => evaluateForEachTab('chrome.tabs.discard(id)')),
  'tab navigated': createTabFault(({ evaluateForEachTab, agent }) =>
    evaluateForEachTab(`chrome.tabs.update(id, { url: '${new URL('/elsewhere', agent.url)}' })`),
  ),
  'endless loop, tab closed by the user': createTabFault(async (faultContext) => {
    await triggerInfiniteLoop(faultContext);
    await faultContext.environment.waitForOtherAgents(faultContext.agent);
    await faultContext.evaluateForEachTab('chrome.tabs.remove(id)');
  }),
  'endless loop, waited out': createTabFault(async (faultContext) => {
    await triggerInfiniteLoop(faultContext);
    for (let isClosed; !isClosed;) isClosed = reportsClosedTab((await faultContext.agent.waitForEvent('result'))?.text);
  }),
  'clock jumped': (environment, random) => ({
    affectedAgents: environment.agents,
    async injectFault() {
      const setClockOffset = (offsetMs) =>
        Promise.all([
          ...environment.windows.map((window) => window.sendCommand('setClockAhead', offsetMs)),
          ...environment.profiles.map((profile) => profile.evaluateInWorker(`(${setClockAhead})(${offsetMs})`)),
        ]);
      const offsetMs = random.pick([600_000, 2 * leaseDurationMs]);
      await setClockOffset(offsetMs);
      await environment.waitForOtherAgents();
      await setClockOffset(0);
      if (offsetMs > leaseDurationMs)
        await Promise.all(environment.windows.map((window) => window.sendCommand('grantLease', leaseDurationMs)));
    },
  }),
  'disk full': (environment) => ({
    affectedAgents: environment.agents,
    async injectFault() {
      const [agent] = environment.agents;
      for (agent.forcedCall of [
        ['chrome_extract', { format: 'text' }],
        ['chrome_screenshot', {}],
      ]) {
        // Deleting a capture frees space, so refill the disk until a call reports the error.
        do environment.disk.fillToCapacity();
        while (!reportsFullDisk((await agent.waitForEvent('result'))?.text));
      }
      agent.forcedCall = undefined;
      await environment.waitForOtherAgents();
      environment.disk.freeSpace();
    },
  }),
};
