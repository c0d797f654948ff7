import { pointerPressEventTypes } from '../../src/protocol/messages/page-script.ts';
import { getHookEventName } from './hook-queries.ts';

/** Bounds `unreportedElements`, which nothing drains after the tab is released. */
const maxUnreportedCount = 50_000;
const { apply } = Reflect;

/** Records the elements to which the page adds pointer listeners. The isolated world cannot observe those. */
export class PointerListenerTracker {
  private unreportedElements: WeakRef<Element>[] = [];

  install(): void {
    const { prototype } = EventTarget;
    const recordListener = (target: unknown, type: unknown): void => {
      const shouldRecord =
        pointerPressEventTypes.includes(type as string) &&
        target instanceof Element &&
        !(target instanceof HTMLButtonElement);
      if (shouldRecord && this.unreportedElements.length < maxUnreportedCount)
        this.unreportedElements.push(new WeakRef(target));
    };
    prototype.addEventListener = new Proxy(Reflect.get(prototype, 'addEventListener'), {
      apply(native, receiver, args: unknown[]) {
        recordListener(receiver, args[0]);
        return apply(native, receiver, args) as void;
      },
    });
    // React sets `onclick` on every element that has an `onClick`.
    for (const owner of [HTMLElement.prototype, SVGElement.prototype]) {
      for (const type of pointerPressEventTypes) {
        const descriptor = Object.getOwnPropertyDescriptor(owner, `on${type}`) as { set: (handler: unknown) => void };
        const setter = new Proxy(descriptor.set, {
          apply(native, receiver, args: unknown[]) {
            if (args[0]) recordListener(receiver, type);
            return apply(native, receiver, args) as void;
          },
        });
        Object.defineProperty(owner, `on${type}`, { ...descriptor, set: setter });
      }
    }
  }

  get hasUnreportedElements(): boolean {
    return this.unreportedElements.some((reference) => reference.deref()?.isConnected);
  }

  /** Dispatches an event on each unreported element: the only way to identify one in a closed shadow root. */
  reportElements(): void {
    for (const reference of this.unreportedElements.splice(0)) {
      const element = reference.deref();
      if (element?.isConnected) element.dispatchEvent(new Event(getHookEventName('listener-target')));
      else if (element) this.unreportedElements.push(reference);
    }
  }
}
