export type ErrorCode =
  | 'LOCKED'
  | 'NOT_CONNECTED'
  | 'INVALID_INPUT'
  | 'BLOCKED_URL'
  | 'NOT_ALLOWED'
  | 'DECLINED'
  | 'HAND_OFF'
  | 'TAB_BUSY'
  | 'TAB_GONE'
  | 'NOT_FOUND'
  | 'AMBIGUOUS'
  | 'STALE_REF'
  | 'COVERED'
  | 'NOT_ACTIONABLE'
  | 'UNCONFIRMED'
  | 'PAGE_CHANGED'
  | 'DIALOG_OPEN'
  | 'NAVIGATION_FAILED'
  | 'SCRIPT_ERROR'
  | 'PROVIDER_FAILED'
  | 'FILE_ERROR'
  | 'TIMEOUT'
  | 'TOO_LARGE'
  | 'CANCELLED'
  | 'BROWSER_ERROR'
  | 'INTERNAL';

/** Distinguishes the causes of one `ErrorCode` that code must handle differently. */
export type ErrorReason =
  /** `NOT_FOUND`: no element matches the target. */
  | 'noMatch'
  /** `NOT_ACTIONABLE`, `PAGE_CHANGED`: the element is animating. */
  | 'unstable'
  /** `PAGE_CHANGED`: the page replaced the element after it was located. */
  | 'elementReplaced'
  /** `PAGE_CHANGED`: the frame navigated or was removed. */
  | 'documentReplaced'
  /** `PAGE_CHANGED`: a navigation or a debugger detach interrupted a CDP command. */
  | 'commandInterrupted'
  /** `PAGE_CHANGED`: the user or another program navigated the tab. */
  | 'externalNavigation'
  /** `PAGE_CHANGED`: a navigation or a dialog interrupted a sequence of input events. */
  | 'inputInterrupted'
  /** `NOT_ALLOWED`: an enterprise policy of the browser. */
  | 'policy'
  /** `BROWSER_ERROR`: a CDP client named an unknown session. */
  | 'sessionNotFound';

export interface ErrorFields {
  reason?: ErrorReason;
  /** Lines that can contain page text, such as the candidates for an ambiguous target. */
  details?: string[];
  /** How the caller can recover. */
  remedy?: string;
  /** Replaces `remedy` in the text for the user. */
  userRemedy?: string;
}

/** An expected error. `message` states only what failed. Code branches on `code` and `reason`, never on the text. */
export class LanyardError extends Error {
  readonly reason?: ErrorReason;
  readonly details?: string[];
  readonly remedy?: string;
  readonly userRemedy?: string;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: ErrorFields & ErrorOptions = {},
  ) {
    super(message, options);
    this.reason = options.reason;
    this.details = options.details;
    this.remedy = options.remedy;
    this.userRemedy = options.userRemedy;
  }

  /** Returns an error with another `message` and `code`, that keeps these fields and has this error as its cause. */
  wrap(message: string, code = this.code): LanyardError {
    const { reason, details, remedy, userRemedy } = this;
    return new LanyardError(code, message, { reason, details, remedy, userRemedy, cause: this });
  }
}

/** A `LanyardError` in transit between the host, the service worker, the page script and the job thread. */
export interface SerializedError extends ErrorFields {
  code: ErrorCode;
  message: string;
  /** The result of `formatStackTrace` in the sender. */
  stackTrace?: string;
}

export const snapshotRemedy = 'Take a new snapshot.';

/** A long task cannot be distinguished from an infinite loop, so the remedy never reports the page as hung. */
export const busyPageRemedy = 'Its script may still be running: wait, then take a snapshot.';

/** Returns the remedies of an error that only the user can resolve. `action` is an imperative in lower case. */
export function requestUserAction(action: string): ErrorFields {
  return { remedy: `Ask the user to ${action}.`, userRemedy: `${action.charAt(0).toUpperCase()}${action.slice(1)}.` };
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toLanyardError(error: unknown, code: ErrorCode = 'INTERNAL'): LanyardError {
  return error instanceof LanyardError ? error : new LanyardError(code, getErrorMessage(error), { cause: error });
}

export function hasErrorCode(error: unknown, ...codes: ErrorCode[]): error is LanyardError {
  return error instanceof LanyardError && codes.includes(error.code);
}

export function hasErrorReason(error: unknown, ...reasons: ErrorReason[]): boolean {
  return error instanceof LanyardError && !!error.reason && reasons.includes(error.reason);
}

/** Returns the message and the remedy. `details` are untrusted, so the caller renders them separately. */
export function formatErrorForAgent(error: unknown): string {
  const { message, remedy } = toLanyardError(error);
  return remedy ? `${message} ${remedy}` : message;
}

export function formatErrorForUser(error: unknown): string {
  const { message, remedy, userRemedy = remedy, details = [] } = toLanyardError(error);
  return [userRemedy ? `${message} ${userRemedy}` : message, ...details].join('\n');
}

/** The stack trace of an error that was thrown in another runtime. */
class RemoteStackTrace {
  constructor(readonly text: string) {}
}

/** Returns the code and stack frames of `error` and of its causes. It omits messages, which can contain page text. */
export function formatStackTrace(error: unknown): string {
  if (error instanceof RemoteStackTrace) return error.text;
  if (!(error instanceof Error)) return '';
  const { name, message, stack = '', cause } = error;
  const label = error instanceof LanyardError ? [error.code, error.reason].filter(Boolean).join(' ') : name;
  const frameLines = stack.replace(message, '').match(/^ {4}at .*/gm) ?? [];
  const causeTrace = formatStackTrace(cause);
  return [label, ...frameLines, ...(causeTrace ? [`Caused by ${causeTrace}`] : [])].join('\n');
}

export function serializeError(error: LanyardError): SerializedError {
  const { code, message, reason, details, remedy, userRemedy } = error;
  return { code, message, reason, details, remedy, userRemedy, stackTrace: formatStackTrace(error) };
}

export function deserializeError({ code, message, stackTrace, ...fields }: SerializedError): LanyardError {
  return new LanyardError(code, message, { ...fields, cause: stackTrace && new RemoteStackTrace(stackTrace) });
}
