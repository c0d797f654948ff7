import { raceWithSignal, SerialQueue } from '../../async/promises.ts';
import type { DialogService } from './dialog-service.ts';

/** Serializes modals, so that only one is shown at a time. */
export class PromptQueue implements DialogService {
  private readonly queue = new SerialQueue();

  constructor(private readonly dialogService: DialogService) {}

  /** Rejects when `signal` aborts. An open modal cannot be closed programmatically, so its answer is then ignored. */
  showModal(message: string, detail: string, buttons: string[], signal?: AbortSignal): Promise<string | undefined> {
    const answer = this.queue.run(() => this.dialogService.showModal(message, detail, buttons), signal);
    return signal ? raceWithSignal(answer, signal) : answer;
  }

  showNotification(message: string, buttons: string[]): Promise<string | undefined> {
    return this.dialogService.showNotification(message, buttons);
  }
}
