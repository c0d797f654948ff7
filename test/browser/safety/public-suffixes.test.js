import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('public suffixes in a lease', () => {
  // Registered first, so that it runs before the fixture grants the next lease.
  afterEach(() => Object.assign(fixture.settings, { 'sites.blocked': [], 'sites.preApproved': [] }));
  const fixture = useBrowserFixture();

  it('still block all of their subdomains', async () => {
    fixture.settings['sites.blocked'] = ['github.io'];
    await fixture.grantLease();
    assert.match(await fixture.navigateTo(fixture.server.getUrl('/', 'ada.github.io')), /^error BLOCKED_URL/);
  });

  it('cannot be pre-approved', async () => {
    fixture.settings['sites.preApproved'] = ['github.io'];
    await assert.rejects(fixture.grantLease(), /lanyard\.sites\.preApproved, "github\.io" is a public suffix/);
  });

  it('are not offered by Add Site', async () => {
    await fixture.grantLease({ sites: ['app.test'] });
    for (const url of ['https://github.io/', 'https://www.gov.uk/']) fixture.lanyard.consentPolicy.offerSite(url);
    await waitUntil(() => fixture.user.notifications.length);
    fixture.user.answers.push('Allow');
    fixture.user.notifications[0].press('Add Site');
    await waitUntil(() => fixture.getLeaseGrant().sites.length === 2);
    assert.deepEqual(fixture.getLeaseGrant().sites, ['app.test', 'www.gov.uk']);
  });
});
