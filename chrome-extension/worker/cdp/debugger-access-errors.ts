import { ignoreError } from '../../../src/async/promises.ts';
import { LanyardError, getErrorMessage } from '../../../src/protocol/rpc/errors.ts';
import { createPolicyError } from '../../../src/protocol/rules/policy-error.ts';

/** Returns an explanation if Chrome refused `debugger.attach` or a command because of a policy or a security warning. */
export async function classifyDebuggerAccessError(
  error: unknown,
  tabId: number,
  method?: string,
): Promise<LanyardError | undefined> {
  const message = getErrorMessage(error);
  if (/Host access is restricted by policy|due to an ExtensionsSettings policy/.test(message))
    return createPolicyError('runtime_blocked_hosts in ExtensionSettings denies extensions the debugger');
  if (message.includes('Screenshot capture is restricted'))
    return createPolicyError('DisableScreenshots, or a data loss prevention rule, denies extensions the debugger');
  if (method === 'Page.navigate' && message.includes('Not allowed'))
    return createPolicyError('extensions may not debug this URL, as with runtime_blocked_hosts in ExtensionSettings');
  if (!message.includes('Cannot attach to this target')) return undefined;

  // Chrome uses this message for policies and for security warnings. Only a warning is a failed navigation.
  const mainFrame = await chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(ignoreError);
  if (mainFrame?.errorOccurred)
    return new LanyardError('HAND_OFF', "The tab shows Chrome's security warning, which only the user may pass.", {
      remedy: 'Tell them, then use a wait step, or navigate elsewhere.',
    });
  return createPolicyError(
    'the browser denies extensions the debugger in this tab, as it does under DeveloperToolsAvailability, its URL lists, or runtime_blocked_hosts in ExtensionSettings',
  );
}
