import { useDashboardFixture } from '../../support/editor/dashboard-fixture.js';
import { describeWithCopilot } from '../../support/editor/editor-fixture.js';
import { describeChatAttachments } from './chat-attachments.js';
import { describeSignedInBrowser } from './signed-in-browser.js';
import { searchEnv, describeWebTools } from './web-tools.js';

describeWithCopilot('with Copilot', () => {
  const fixture = useDashboardFixture({ copilot: true, env: searchEnv });
  for (const describeSuite of [describeSignedInBrowser, describeChatAttachments, describeWebTools])
    describeSuite(fixture);
});
