import assert from 'node:assert/strict';
import { connectToWindow } from '../../../src/bridge/bridge-client.ts';
import { HomeDirectory } from '../../../src/bridge/home-directory.ts';
import { findOtherLeases, revokeWindowLease } from '../../../src/bridge/window-leases.ts';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';

describe('the leases of other windows', function () {
  this.timeout(60_000);
  let lockedWindow, leasedWindow, otherWindow;
  const findLeases = () => findOtherLeases(lockedWindow.lanyard.home, lockedWindow.lanyard.id);

  beforeEach(async () => {
    lockedWindow = await startEngine({ name: 'locked' });
    leasedWindow = await startEngine({ home: lockedWindow.home, name: 'leased' });
    otherWindow = await startEngine({ home: lockedWindow.home, name: 'other' });
    await leasedWindow.grantLease({ readOnly: true, sites: ['shop.test'] });
  });
  afterEach(async () => {
    for (const window of [lockedWindow, leasedWindow, otherWindow]) await window.close();
  });

  it('are listed with their scope, and can be revoked', async () => {
    const leases = await findLeases();
    assert.deepEqual(
      leases.map(({ window, scope }) => [window.name, scope]),
      [['leased', 'read shop.test in your signed-in browser']],
    );
    assert.equal(await revokeWindowLease(lockedWindow.lanyard.home, leases[0].window), true);
    assert.match(await leasedWindow.callToolForText('chrome_tab', { action: 'list' }), /^error LOCKED/);
    assert.deepEqual(await findLeases(), []);
  });

  it('cannot be read or revoked without the pairing secret', async () => {
    const [{ window }] = await findLeases();
    const unpairedHome = new HomeDirectory(createTempDirectory());
    await unpairedHome.initialize();
    assert.equal(await connectToWindow(unpairedHome, window.port, 'window'), undefined);
    assert.equal(await revokeWindowLease(unpairedHome, window), false);
    assert.notEqual(leasedWindow.getLeaseGrant(), null);
  });

  it('include a window that does not respond, with no scope', async () => {
    await leasedWindow.lanyard.bridge.close();
    assert.deepEqual(
      (await findLeases()).map(({ window, scope }) => [window.name, scope]),
      [['leased', undefined]],
    );
  });
});
