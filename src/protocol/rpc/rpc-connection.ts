import { maxMessageBytes } from './socket-channel.ts';
import { LanyardError, toLanyardError, serializeError, deserializeError, type SerializedError } from './errors.ts';

/** An interface in which each method takes one JSON value and returns one. */
export type RpcApi<T> = { [Method in keyof T]: (params: never) => unknown };
export type RpcParams<F> = F extends (params: infer P) => unknown ? P : never;
export type RpcReply<F> = F extends (params: never) => infer R ? R : never;
export type RpcHandlers<T, ExtraArguments extends unknown[] = [signal: AbortSignal]> = {
  [Method in keyof T]: (
    params: RpcParams<T[Method]>,
    ...extraArguments: ExtraArguments
  ) => RpcReply<T[Method]> | Promise<RpcReply<T[Method]>>;
};

export interface RpcCallOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface RpcMessage {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: SerializedError;
  cancel?: number;
}

function parseMessage(text: string): RpcMessage {
  const message = JSON.parse(text) as RpcMessage;
  const { id, method, cancel, error } = message;
  const isMessage =
    (id ?? method ?? cancel) !== undefined &&
    [id, cancel].every((value) => value === undefined || typeof value === 'number') &&
    (method === undefined || typeof method === 'string') &&
    (error === undefined || (typeof error.code === 'string' && typeof error.message === 'string'));
  if (!isMessage) throw new Error('The text is not an RPC message.');
  return message;
}

/** An RPC endpoint that calls the methods of `Remote` and serves those of `Local`. */
export class RpcConnection<Remote extends RpcApi<Remote>, Local extends RpcApi<Local>> {
  private lastId = 0;
  private closeReason?: LanyardError;
  private readonly pendingCalls = new Map<number, (error: unknown, result?: unknown) => void>();
  private readonly activeHandlers = new Map<number, AbortController>();

  constructor(
    private readonly send: (message: RpcMessage) => void,
    private readonly handlers: RpcHandlers<Local>,
  ) {}

  call<Method extends keyof Remote & string>(
    method: Method,
    params: RpcParams<Remote[Method]>,
    { timeoutMs = 10_000, signal }: RpcCallOptions = {},
  ): Promise<RpcReply<Remote[Method]>> {
    return new Promise((resolve, reject) => {
      if (this.closeReason) throw this.closeReason;
      signal?.throwIfAborted();
      const id = ++this.lastId;
      const settleCall = (error: unknown, result?: unknown): void => {
        this.pendingCalls.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        if (error) reject(error);
        else resolve(result as RpcReply<Remote[Method]>);
      };
      const cancelCall = (reason: unknown): void => {
        settleCall(reason);
        this.send({ cancel: id });
      };
      const onAbort = (): void => cancelCall(signal?.reason);
      const onTimeout = (): void =>
        cancelCall(new LanyardError('TIMEOUT', `No response within ${Math.round(timeoutMs / 100) / 10} s.`));
      const timer = Number.isFinite(timeoutMs) ? setTimeout(onTimeout, timeoutMs) : undefined;
      signal?.addEventListener('abort', onAbort);
      this.pendingCalls.set(id, settleCall);
      const sendError = this.trySend({ id, method, params });
      if (sendError) settleCall(sendError);
    });
  }

  notify<Method extends keyof Remote & string>(method: Method, params: RpcParams<Remote[Method]>): void {
    if (!this.closeReason) this.trySend({ method, params });
  }

  /** Throws if `text` is not a valid RPC message. The caller must then close the connection. */
  receive(text: string): void {
    const { id, method, params, result, error, cancel } = parseMessage(text);
    if (this.closeReason) return;
    if (cancel !== undefined)
      this.activeHandlers.get(cancel)?.abort(new LanyardError('CANCELLED', 'The call was cancelled.'));
    else if (method !== undefined) void this.handleRequest(id, method, params);
    else if (id !== undefined) this.pendingCalls.get(id)?.(error && deserializeError(error), result);
  }

  close(reason: LanyardError): void {
    this.closeReason = reason;
    for (const settleCall of this.pendingCalls.values()) settleCall(reason);
    for (const controller of this.activeHandlers.values()) controller.abort(reason);
  }

  private async handleRequest(id: number | undefined, method: string, params: unknown): Promise<void> {
    const controller = new AbortController();
    if (id !== undefined) this.activeHandlers.set(id, controller);
    let reply: RpcMessage;
    try {
      if (!Object.hasOwn(this.handlers, method))
        throw new LanyardError('INVALID_INPUT', `Unknown method ${method.slice(0, 100)}.`);
      reply = { id, result: await this.handlers[method as keyof Local](params as never, controller.signal) };
    } catch (error) {
      reply = { id, error: serializeError(toLanyardError(error, 'BROWSER_ERROR')) };
    }
    if (id === undefined) return;
    this.activeHandlers.delete(id);
    const sendError = this.closeReason ? undefined : this.trySend(reply);
    if (sendError) this.trySend({ id, error: serializeError(sendError) });
  }

  /** Returns the error if `message` cannot be serialized or sent. */
  private trySend(message: RpcMessage): LanyardError | undefined {
    try {
      this.send(message);
      return undefined;
    } catch (error) {
      return error instanceof RangeError
        ? new LanyardError(
            'TOO_LARGE',
            `The data is over the limit of ${maxMessageBytes / 2 ** 20} MB for one message, or nests too deeply.`,
            { remedy: 'Send or request less data.' },
          )
        : toLanyardError(error);
    }
  }
}
