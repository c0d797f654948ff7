import type { MessagePort } from 'node:worker_threads';
import { toLanyardError, serializeError, type SerializedError } from '../protocol/rpc/errors.ts';

/**
 * Identifies a job for the worker thread without importing its code, which keeps that code out of the host's bundle.
 */
export interface JobDefinition<Input, Output> {
  name: string;
  /** Returns the message of the `TIMEOUT` error. */
  formatTimeoutMessage(timeoutSeconds: number): string;
  /** Never assigned. It only binds `Input` and `Output` for type inference. */
  typeSignature?: (input: Input) => Output;
}

export interface JobRequest {
  name: string;
  input: unknown;
}

export type JobReply =
  { type: 'started' } | { type: 'done'; output: unknown } | { type: 'failed'; error: SerializedError };

type JobLoader<Input, Output> = () => Promise<(input: Input) => Output | Promise<Output>>;

/** Returns the entry for `serveJobs` that maps `job` to `loadHandler`, which imports its implementation. */
export function defineJobLoader<Input, Output>(
  job: JobDefinition<Input, Output>,
  loadHandler: JobLoader<Input, Output>,
): [string, JobLoader<never, unknown>] {
  return [job.name, loadHandler];
}

/** Runs the jobs that `JobRunner` posts to `port`. Called in the worker thread. */
export function serveJobs(port: MessagePort, loaderEntries: [string, JobLoader<never, unknown>][]): void {
  const loaders = new Map(loaderEntries);
  const sendReply = (message: JobReply) => port.postMessage(message);
  port.on('message', async ({ name, input }: JobRequest) => {
    try {
      const handler = await loaders.get(name)?.();
      if (!handler) throw new Error(`The worker has no job named ${name}.`);
      sendReply({ type: 'started' });
      sendReply({ type: 'done', output: await handler(input as never) });
    } catch (error) {
      sendReply({ type: 'failed', error: serializeError(toLanyardError(error)) });
    }
  });
}
