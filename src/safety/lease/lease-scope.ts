import { ignoreError } from '../../async/promises.ts';
import type { LeaseEndReason } from './lease.ts';

export interface ClearableStore {
  /** Must make the contents unreadable synchronously. A returned promise, such as for file deletion, is not awaited. */
  clear(): unknown;
}

/**
 * Holds all data that is collected under a lease, and erases it when the lease ends. A store is added once, where it is
 * created, and stays in the scope for later leases. Stores and teardowns are disposed in the order they were added.
 */
export class LeaseScope {
  private readonly disposers = new Set<(endReason: LeaseEndReason) => unknown>();
  private readonly companionEventStores: ClearableStore[] = [];
  private pendingDisposals: Promise<unknown> = Promise.resolve();

  /** Clears `store` when a lease ends. Returns `store`. */
  addStore<Store extends ClearableStore>(store: Store): Store {
    this.disposers.add(() => clearStore(store));
    return store;
  }

  /**
   * Like `addStore`, and clears `store` again after the teardowns, because the companions forward events until they
   * have processed `endLease`. Only for a store whose readers call `waitForDisposal` first.
   */
  addCompanionEventStore(store: ClearableStore): void {
    this.companionEventStores.push(this.addStore(store));
  }

  /** Runs `teardown` when a lease ends. Returns a function that removes it. */
  addTeardown(teardown: (endReason: LeaseEndReason) => unknown): () => void {
    this.disposers.add(teardown);
    return () => void this.disposers.delete(teardown);
  }

  /** Clears every store and starts every teardown synchronously. A failure of one does not affect the others. */
  dispose(endReason: LeaseEndReason): void {
    const results = [...this.disposers].map(async (disposer) => disposer(endReason));
    const disposal = Promise.allSettled(results).then(() => this.companionEventStores.forEach(clearStore));
    this.pendingDisposals = Promise.all([this.pendingDisposals, disposal]).then(() => undefined);
  }

  /** Resolves when the teardowns and the second erasure of all ended leases are complete. */
  waitForDisposal(): Promise<unknown> {
    return this.pendingDisposals;
  }
}

function clearStore(store: ClearableStore): void {
  const runClear = async (): Promise<unknown> => store.clear();
  runClear().catch(ignoreError);
}
