import * as z from 'zod';
import type { Profile } from '../bridge/profile-registry.ts';
import { SettleTracker } from '../browser/actions/settling/settle-tracker.ts';
import { parseDestination } from '../browser/navigation/navigate.ts';
import { takeSnapshot } from '../browser/reading/snapshot/take-snapshot.ts';
import type { TabCallContext } from '../browser/tabs/tab-call-context.ts';
import { LanyardError, hasErrorCode } from '../protocol/rpc/errors.ts';
import { assertNavigationAllowed, assertOperationAllowed } from '../protocol/rules/lease.ts';
import { parseUrl } from '../protocol/rules/urls.ts';
import type { ToolOutput } from '../results/tool-output.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const credentialEntryTimeoutMs = 5 * 60_000;

function parseAllowedOrigin(url: string, { lease }: ToolCall): string {
  const origin = parseUrl(parseDestination(url))?.origin ?? '';
  if (!origin.startsWith('http'))
    throw new LanyardError(
      'INVALID_INPUT',
      'url: expected the address of a site, such as github.com or localhost:3000.',
    );
  assertNavigationAllowed(origin, lease.requireGrant());
  return origin;
}

async function getCredentialStatus(origin: string, profile: Profile, { signal }: ToolCall): Promise<string> {
  return (await profile.call('hasCredentials', { origin }, { signal }))
    ? `Credentials are stored for ${origin}. Use fill on its sign-in page.`
    : `No credentials are stored for ${origin}. Use store to have the user enter them.`;
}

async function storeCredentials(origin: string, profile: Profile, { signal }: ToolCall): Promise<string> {
  const isStored = await profile
    .call('storeCredentials', { origin }, { signal, timeoutMs: credentialEntryTimeoutMs })
    .catch((error: unknown) => {
      if (!hasErrorCode(error, 'TIMEOUT')) throw error;
      throw new LanyardError(
        'TIMEOUT',
        `The user entered nothing within ${credentialEntryTimeoutMs / 60_000} minutes.`,
        { remedy: 'Ask them first.' },
      );
    });
  if (!isStored)
    throw new LanyardError('DECLINED', 'The user closed the window and stored nothing.', {
      remedy: 'Ask them how to continue.',
    });
  return `The user has stored credentials for ${origin}. Use fill on its sign-in page.`;
}

async function clearSiteData(origin: string, profile: Profile, { consentPolicy, signal }: ToolCall): Promise<string> {
  const actionDetail = `delete the storage of ${origin} and the cookies of its whole domain, which signs you out there`;
  await consentPolicy.requireConsent(
    { level: 'confirmation', actionDescription: 'clear cookies and storage' },
    { url: origin, actionDetail, isIsolated: profile.isIsolated, signal },
  );
  await profile.call('clearSiteData', { origin }, { signal, timeoutMs: 30_000 });
  return `Cleared the cookies and storage of ${origin}. Reload its pages. Stored credentials stay.`;
}

async function fillCredentials(context: TabCallContext, expectedOrigin: string | undefined): Promise<ToolOutput> {
  const tabId = context.tab.chromeTabId;
  const fillableOrigins = await context.callCompanion('listFillableOrigins', { tabId });
  const origin = fillableOrigins.find((candidateOrigin) => candidateOrigin === (expectedOrigin ?? candidateOrigin));
  if (!origin) {
    const reason = expectedOrigin
      ? `No frame of this page has credentials stored for ${expectedOrigin}`
      : 'This page has none stored';
    throw new LanyardError('NOT_FOUND', `${reason}. Credentials match only their exact origin.`, {
      remedy: 'Use status or store.',
    });
  }
  await context.requireConsent(
    { level: 'pre-approval', kind: 'credentials', actionDescription: 'fill your stored credentials' },
    { url: origin, actionDetail: `fill the sign-in stored for ${origin}` },
  );
  const settleTracker = new SettleTracker(context);
  try {
    const filledFields = await context.callCompanion('fillCredentials', { tabId, origin });
    if (!filledFields.isUsernameFilled && !filledFields.isPasswordFilled)
      throw new LanyardError('NOT_FOUND', `The page shows no sign-in field of ${origin}.`, {
        remedy: 'Open its sign-in form first.',
      });
    await settleTracker.waitForSettle();
    const header = filledFields.isPasswordFilled
      ? `Filled the ${filledFields.isUsernameFilled ? 'user name and ' : ''}password. Submit the form with chrome_act.`
      : 'Filled the user name. Go on to the page that asks for the password, and fill again.';
    return { header, body: await takeSnapshot(context), slot: context.tab.id, view: 'start' };
  } finally {
    settleTracker.dispose();
  }
}

export const chromeCredentialsTool = defineTool({
  name: 'chrome_credentials',
  title: 'Chrome Credentials',
  description: 'Sign in without seeing the password: store (the user types it), then fill. clear deletes site data.',
  input: z.strictObject({
    action: z.enum(['status', 'store', 'fill', 'clear']),
    url: z.string().optional(),
    tab: tabInputSchema,
  }),
  access: 'read',
  formatProgress: ({ action, url = 'this site' }) =>
    ({
      status: `Looking for stored credentials for ${url}`,
      store: `Waiting for you to enter credentials for ${url} in Chrome`,
      fill: `Filling stored credentials for ${url}`,
      clear: `Clearing the cookies and storage of ${url}`,
    })[action],
  async run({ action, url, tab: tabQuery }, call) {
    const { browser, agent, signal, lease } = call;
    assertOperationAllowed(lease.requireGrant(), action === 'status' ? 'read' : 'act');
    const requestedOrigin = url && parseAllowedOrigin(url, call);
    const tab =
      requestedOrigin && !tabQuery && action !== 'fill'
        ? agent.currentTab
        : await browser.resolveTab(agent, tabQuery, signal);
    const isIsolated = tab?.profile.isIsolated;
    if (action === 'fill' && isIsolated)
      throw new LanyardError('NOT_ALLOWED', 'The isolated browser has no stored credentials.', {
        remedy: "Use browser: 'signed-in'.",
      });
    if (action === 'fill') return runOnTab(call, tab, (context) => fillCredentials(context, requestedOrigin));
    const origin = requestedOrigin || parseAllowedOrigin(tab?.url ?? '', call);
    const profile =
      tab && (!isIsolated || action === 'clear')
        ? tab.profile
        : await browser.selector.resolveProfile(agent, 'signed-in', signal);
    const handlersByAction = { status: getCredentialStatus, store: storeCredentials, clear: clearSiteData };
    return { header: await handlersByAction[action](origin, profile, call) };
  },
});
