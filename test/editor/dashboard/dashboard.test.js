import { describeInEditor } from '../../support/editor/editor-fixture.js';
import { useDashboardFixture } from '../../support/editor/dashboard-fixture.js';
import { describeEmbeddedBrowser } from './embedded-browser.js';
import { describeHistoryPanel } from './history-panel.js';
import { describeLayout } from './layout.js';
import { describeLeaseBar } from './lease-bar.js';
import { describeLiveView } from './live-view.js';
import { describeTabList } from './tab-list.js';
import { describeDisconnected } from './disconnected.js';

describeInEditor('the dashboard', () => {
  const fixture = useDashboardFixture({ settings: { 'files.simpleDialog.enable': true } });
  for (const describeSuite of [
    describeDisconnected,
    describeLeaseBar,
    describeTabList,
    describeLiveView,
    describeLayout,
    describeEmbeddedBrowser,
    describeHistoryPanel,
  ])
    describeSuite(fixture);
});
