import { assertInlineText } from '../assertions.js';
import { computeMedian, measureDuration } from '../compare.js';
import { serveCounter } from '../fixtures.js';
import { getRoundCount } from '../options.js';

const roundCount = getRoundCount(7);

async function measureMedian(measureRound) {
  const durations = [];
  for (let round = 1; round <= roundCount; round++) durations.push(await measureRound(round));
  return computeMedian(durations);
}

/** Measures the first navigation of a lease, which opens a tab or launches the isolated browser. */
function measureColdStartMs(fixture, url, browser) {
  return measureMedian(async () => {
    fixture.revokeLease();
    await fixture.grantLease();
    const result = await measureDuration(() => fixture.callTool('chrome_navigate', { url, browser, newTab: true }));
    assertInlineText(result, 'Show more');
    return result.ms;
  });
}

/** Measures the time until `agentCount` agents, each in its own tab, have clicked and received the result. */
async function measureConcurrentClicksMs(fixture, url, agentCount) {
  const agents = Array.from({ length: agentCount }, (_, index) =>
    fixture.createAgentClient(`${index} of ${agentCount}`),
  );
  for (const agent of agents) await agent.navigateTo(url, { browser: 'signed-in' });
  const clickButton = async (agent, round) =>
    assertInlineText({ text: await agent.runSteps({ action: 'click', target: 'Show more' }) }, `Answer ${round}`);
  return measureMedian(
    async (round) => (await measureDuration(() => Promise.all(agents.map((agent) => clickButton(agent, round))))).ms,
  );
}

/** Measures cold starts and concurrent agents, without VS Code. */
export async function measureMetrics(environment) {
  const [fixture, url] = [await environment.getBrowserFixture(), serveCounter(await environment.getServer())];
  return {
    'First navigation, ms': {
      'signed-in': await measureColdStartMs(fixture, url, 'signed-in'),
      isolated: await measureColdStartMs(fixture, url, 'isolated'),
    },
    'Click and observe, ms': {
      'one agent': await measureConcurrentClicksMs(fixture, url, 1),
      'eight concurrent agents': await measureConcurrentClicksMs(fixture, url, 8),
    },
  };
}
