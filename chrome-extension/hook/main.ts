import { DialogApiObserver } from './dialog-api-observer.ts';
import { PointerListenerTracker } from './pointer-listener-tracker.ts';
import { observeNavigations } from './navigation-signals.ts';
import { PrintInterceptor } from './print-interceptor.ts';
import { enforceSingleTab } from './single-tab.ts';
import { ShadowRootTracker } from './shadow-root-tracker.ts';
import { hideBinding } from './signal-binding.ts';
import { queryHook, getHookEventName, type HookQuery } from './hook-queries.ts';
import { TimerTracker } from './timer-tracker.ts';
import { observeWorkerReplies } from './worker-replies.ts';

// In a sandboxed frame without scripts, each listener of the hook would log a console error when it is called.
const canRunScripts = matchMedia('(scripting: enabled)').matches;

hideBinding();
if (canRunScripts && !queryHook('is-installed')) {
  const timerTracker = new TimerTracker();
  const listenerTracker = new PointerListenerTracker();
  const shadowRootTracker = new ShadowRootTracker();
  const printInterceptor = new PrintInterceptor();
  timerTracker.install();
  const dialogApiObserver = new DialogApiObserver();
  const queryHandlers: Record<HookQuery, () => unknown> = {
    'is-installed': () => true,
    'begin-action'() {
      timerTracker.setTracking(true);
      printInterceptor.markActionStarted();
    },
    'end-action'() {
      timerTracker.setTracking(false);
      printInterceptor.markActionEnded();
    },
    'has-pending-timers': () => timerTracker.pendingTimers.size,
    'has-immediate-timers': () => [...timerTracker.pendingTimers.values()].includes(true),
    'is-input-timer': () => typeof timerTracker.currentCause === 'object',
    'is-background-timer': () => typeof timerTracker.currentCause === 'string',
    'is-interval-timer': () => timerTracker.currentCause === 'interval',
    'are-shadow-roots-unchanged': () => shadowRootTracker.takeUnchangedFlag(),
    'enable-single-tab': enforceSingleTab,
    'has-listener-targets': () => listenerTracker.hasUnreportedElements,
    'report-listener-targets': () => listenerTracker.reportElements(),
    'mark-agent-input': () => printInterceptor.markAgentActive(),
    'has-user-input': () => printInterceptor.isUserActive,
    'dismiss-passkey': () => dialogApiObserver.dismissPasskeyPrompt(),
  };
  listenerTracker.install();
  shadowRootTracker.install();
  printInterceptor.install();
  dialogApiObserver.install();
  observeNavigations();
  addEventListener('pageshow', hideBinding);
  observeWorkerReplies();
  for (const [query, handleQuery] of Object.entries(queryHandlers)) {
    addEventListener(getHookEventName(query as HookQuery), (event) => {
      if (handleQuery()) event.preventDefault();
    });
  }
}
