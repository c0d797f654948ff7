import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { startBrowserFixture } from '../../support/browser-fixture.js';
import { clickButtonStep, counterButtonHtml } from '../../support/user-tabs.js';

const idleDurationMs = 90_000;
let fixture, idleState;

async function startIdleFixture() {
  fixture = await startBrowserFixture({ chromium: { headless: true } });
  await fixture.openHtml(counterButtonHtml);
  return { connection: fixture.getConnection(), idleStartedAt: performance.now() };
}

async function closeFixture() {
  await fixture?.close();
  fixture = undefined;
}

// A root-level hook runs before the first test of any file, so the idle period elapses while other tests run.
before(() => Promise.allSettled([(idleState = startIdleFixture())]));
after(closeFixture);

describe('an idle connection', () => {
  after(closeFixture);

  it('stays open for 90 s, three times the idle timeout of a service worker', async function () {
    this.timeout(2 * idleDurationMs);
    const { connection, idleStartedAt } = await idleState;
    await delay(Math.max(0, idleStartedAt + idleDurationMs - performance.now()));
    assert.equal(fixture.getConnection(), connection);
    assert.match(await fixture.runSteps(clickButtonStep), /button "1"/);
  });
});
