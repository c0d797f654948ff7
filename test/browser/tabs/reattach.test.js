import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { clickButtonStep, useUserTabs } from '../../support/user-tabs.js';

describe('an attachTab reply that arrives late', () => {
  const fixture = useBrowserFixture();
  const { runTabAction, openBackgroundTab } = useUserTabs(fixture);

  /** Starts a reattachment whose reply is withheld until the returned function is called. */
  async function startDelayedReattachment(tabId) {
    const faultInjector = fixture.createFaultInjector();
    const replies = new EventEmitter();
    const replyReceived = once(replies, 'received');
    faultInjector.interceptNextCall('attachTab', async (forwardCall, params) => {
      assert.equal(params.tabId, tabId);
      const reply = await forwardCall();
      replies.emit('received');
      await once(replies, 'deliver');
      return reply;
    });
    faultInjector.injectNotification('onDebuggerDetached', { tabId });
    await replyReceived;
    return () => replies.emit('deliver');
  }

  async function assertClaimSucceeds() {
    assert.match(await runTabAction('claim', 'Counter'), /button "0"/);
    assert.match(await fixture.runSteps(clickButtonStep), /button "1"/);
  }

  it('does not break a claim after a release', async () => {
    const tabId = await openBackgroundTab('Counter');
    await runTabAction('claim', 'Counter');
    const deliverReply = await startDelayedReattachment(tabId);
    fixture.getCurrentTab().released.on(() => setImmediate(deliverReply));
    assert.match(await runTabAction('release'), /^Released/);
    assert.equal(await fixture.isAttached(tabId), false);
    await assertClaimSucceeds();
  });

  it('does not break a claim under the next lease', async () => {
    const tabId = await openBackgroundTab('Counter');
    await runTabAction('claim', 'Counter');
    const deliverReply = await startDelayedReattachment(tabId);
    fixture.revokeLease();
    deliverReply();
    await fixture.grantLease();
    await assertClaimSucceeds();
  });
});
