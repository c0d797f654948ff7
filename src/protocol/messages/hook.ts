/**
 * The hook runs in the page's main world and the page script in an isolated world. They share only the DOM, so the page
 * script sends a query by dispatching an event, and the hook returns true by cancelling it. A page that interferes with
 * these events can only lengthen or shorten a wait.
 *
 * The values are part of the event names. A document keeps its hook across an update of the companion, so rename
 * `is-installed` together with any other query: the new hook is then installed beside the old one.
 */
export type HookQuery =
  /** Whether a hook is installed. */
  | 'is-installed'
  /** Starts tracking the timers that input causes. */
  | 'begin-action'
  /** Stops tracking timers. Input is then attributed to the user until the next `begin-action` or `mark-agent-input`. */
  | 'end-action'
  /** Whether an input-caused timer is pending. */
  | 'has-pending-timers'
  /** Whether an immediate input-caused timer is pending. */
  | 'has-immediate-timers'
  /** Whether the running code is the callback of an input-caused timer. */
  | 'is-input-timer'
  /** Whether the running code is the callback of a background timer, including an interval. */
  | 'is-background-timer'
  /** Whether the running code is the callback of an interval, or of a timer that an interval set. */
  | 'is-interval-timer'
  /** Whether there are unreported elements with pointer listeners. */
  | 'has-listener-targets'
  /** Dispatches a `listener-target` event on each of those elements. */
  | 'report-listener-targets'
  /** Whether `attachShadow` was not called since the previous such query. */
  | 'are-shadow-roots-unchanged'
  /** Makes the page open new tabs in the current tab. */
  | 'enable-single-tab'
  /** Records that an agent is dispatching input. */
  | 'mark-agent-input'
  /** Whether the user has sent input since an agent last did. */
  | 'has-user-input'
  /** Aborts the pending passkey request. */
  | 'dismiss-passkey';

/**
 * The hook runs each timer callback inside a function with one of these names, and the host finds the name in the
 * initiator stack of a request. That stack is the only part of `Network.requestWillBeSent` that the hook can set without
 * changing the request. Async stack traces would need `Debugger.enable` or slow every timer, and a binding call would
 * add a message per timer and carries no request id.
 */
export const timerMarkerNames = { input: 'lanyardCaused', background: 'lanyardAmbient' } as const;

/** The hook dispatches `timer-finished` when an input-caused timer fires or is cleared, and `listener-target` in reply to `report-listener-targets`. */
export const getHookEventName = (query: HookQuery | 'timer-finished' | 'listener-target'): string => `lanyard-${query}`;
