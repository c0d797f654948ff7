import { LanyardError } from '../rpc/errors.ts';

/** A CDP command as a client sent it. */
export interface CdpCommand {
  method: string;
  params: Record<string, unknown>;
}

/** A CDP event, addressed to one session of one client. */
export interface RelayedEvent {
  sessionId?: string;
  method: string;
  params: unknown;
}

/** RPC methods that the companion serves to the CDP relay. */
export interface RelayApi {
  getUserAgent(params: null): string;
  /** Exposes an owned tab to CDP clients, unless stored credentials were filled in it. */
  shareTab(params: { tabId: number }): void;
  /** Sends a command in the session `clientSessionId`, which its first command creates. */
  relayCommand(params: { tabId: number; clientSessionId: string } & CdpCommand): unknown;
  /** Closes the session `clientSessionId` and reverts its settings. Requires no lease. */
  closeClientSession(params: { tabId: number; clientSessionId: string }): void;
}

export function createMethodNotAllowedError(
  method: string,
  reason = 'only methods that stay within the tab, and away from cookies and local files, are relayed',
): LanyardError {
  return new LanyardError('NOT_ALLOWED', `${method.slice(0, 100)} is refused by Lanyard: ${reason}.`);
}

/** The message is identical to Chrome's, because client libraries match on it. */
export function createSessionNotFoundError(): LanyardError {
  return new LanyardError('BROWSER_ERROR', 'Session with given id not found.', { reason: 'sessionNotFound' });
}
