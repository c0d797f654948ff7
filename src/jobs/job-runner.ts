import { Worker } from 'node:worker_threads';
import { LanyardError, toLanyardError, deserializeError } from '../protocol/rpc/errors.ts';
import type { JobDefinition, JobReply, JobRequest } from './job-definition.ts';

const maxHeapMb = 1024;

interface QueuedJob {
  request: JobRequest;
  startTimer(): void;
  resolve(output: unknown): void;
  reject(reason: unknown): void;
}

/** Runs CPU-intensive or unbounded jobs serially in a worker thread, which is terminated on timeout or abort. */
export class JobRunner {
  private worker?: Worker;
  /** The job at index 0 is running in the worker thread. */
  private readonly queue: QueuedJob[] = [];

  constructor(private readonly workerPath: string) {}

  /** `timeoutMs` excludes the time in the queue and the time to load the job's code. */
  async run<Input, Output>(
    job: JobDefinition<Input, Output>,
    input: Input,
    { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
  ): Promise<Output> {
    signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    let onAbort = () => {};
    try {
      return await new Promise<Output>((resolve, reject) => {
        const onTimeout = () =>
          this.abortJob(queuedJob, new LanyardError('TIMEOUT', job.formatTimeoutMessage(timeoutMs / 1000)));
        const startTimer = () => (timer = setTimeout(onTimeout, timeoutMs));
        const queuedJob: QueuedJob = { request: { name: job.name, input }, startTimer, resolve, reject };
        onAbort = () => this.abortJob(queuedJob, signal?.reason);
        signal?.addEventListener('abort', onAbort);
        if (this.queue.push(queuedJob) === 1) this.dispatchNextJob();
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    }
  }

  dispose(): void {
    this.terminateWorker();
    for (const queuedJob of this.queue.splice(0))
      queuedJob.reject(new LanyardError('CANCELLED', 'Lanyard is shutting down.'));
  }

  private dispatchNextJob(): void {
    const queuedJob = this.queue[0];
    if (!queuedJob) return this.worker?.unref();
    try {
      this.worker ??= this.startWorker();
      this.worker.ref();
      this.worker.postMessage(queuedJob.request);
    } catch (error) {
      this.abortJob(queuedJob, toLanyardError(error));
    }
  }

  private startWorker(): Worker {
    const worker = new Worker(this.workerPath, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: maxHeapMb } });
    const onCrash = (error: LanyardError) => {
      if (worker !== this.worker) return;
      this.terminateWorker();
      if (this.queue[0]) this.abortJob(this.queue[0], error);
    };
    worker.on('message', (reply: JobReply) => worker === this.worker && this.handleReply(reply));
    worker.on('exit', () =>
      onCrash(new LanyardError('INTERNAL', 'The worker thread stopped.', { remedy: 'Try again.' })),
    );
    worker.on('error', (error: NodeJS.ErrnoException) =>
      onCrash(
        error.code === 'ERR_WORKER_OUT_OF_MEMORY'
          ? new LanyardError('TOO_LARGE', `The job needs more than ${maxHeapMb} MB of memory.`, {
              remedy: 'Use a smaller input.',
            })
          : toLanyardError(error),
      ),
    );
    return worker;
  }

  private handleReply(reply: JobReply): void {
    if (reply.type === 'started') return this.queue[0]?.startTimer();
    const queuedJob = this.queue.shift();
    if (reply.type === 'done') queuedJob?.resolve(reply.output);
    else queuedJob?.reject(deserializeError(reply.error));
    this.dispatchNextJob();
  }

  private abortJob(queuedJob: QueuedJob, reason: unknown): void {
    const index = this.queue.indexOf(queuedJob);
    if (index < 0) return;
    this.queue.splice(index, 1);
    queuedJob.reject(reason);
    if (index > 0) return;
    this.terminateWorker();
    this.dispatchNextJob();
  }

  private terminateWorker(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
