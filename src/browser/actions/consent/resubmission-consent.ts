import { truncateUrl } from '../../../text/truncate.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';

/**
 * Requests consent if a reload would repeat a POST. No exemption applies: a duplicate submission has the same effect in
 * any browser and on any server.
 */
export async function requestResubmissionConsent(context: TabCallContext): Promise<void> {
  if (!(await isPostResult(context))) return;
  const actionDetail = `reload the page, which repeats POST ${truncateUrl(context.tab.url)}`;
  await context.requireConsent(
    { level: 'confirmation', actionDescription: 'submit a form again', exemptions: [] },
    { actionDetail },
  );
}

/** Whether reloading the tab would send a POST. `Page.reload` does so without Chrome's usual confirmation. */
async function isPostResult({ tab, signal }: TabCallContext): Promise<boolean> {
  if (!tab.url.startsWith('http')) return false;
  // Bypasses `TabCallContext`, which would abort on the `beforeunload` dialog that the probe handles itself.
  const method =
    tab.navigation.documentMethod ??
    (await tab.profile.call('probeReloadMethod', { tabId: tab.chromeTabId }, { signal, timeoutMs: 15_000 }));
  return method === 'POST';
}

/** Returns the sentence to append to a navigation error if `method` is POST, otherwise the empty string. */
export function formatPostWarning(method: string | undefined): string {
  return method === 'POST' ? ' The POST request was sent and may have taken effect: check before you repeat it.' : '';
}
