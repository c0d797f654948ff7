import { assertDestinationAllowed } from '../../../protocol/rules/urls.ts';
import {
  assertNavigationSucceeded,
  isHistoryCommand,
  parseDestination,
  startNavigation,
} from '../../navigation/navigate.ts';
import { defineStep } from '../step-definition.ts';

export const navigateStep = defineStep({
  requiredFields: ['url'],
  isReadOnly: true,
  validate({ url }, stepPath, grant) {
    const destination = parseDestination(url, 'http://page.invalid', `${stepPath}.url`);
    if (!isHistoryCommand(destination)) assertDestinationAllowed(destination, grant.rules);
  },
  async run({ url }, { context, settleTracker }) {
    await startNavigation(context, parseDestination(url, context.tab.url));
    await settleTracker.waitForSettle();
    await assertNavigationSucceeded(context);
  },
});
