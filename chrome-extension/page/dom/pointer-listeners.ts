import { pointerPressEventTypes } from '../../../src/protocol/messages/page-script.ts';
import { queryHook, getHookEventName } from '../../hook/hook-queries.ts';
import { getAllRoots } from './shadow-roots.ts';

const nodesWithListeners = new WeakSet<Node>();
const inlineHandlerSelector = [...pointerPressEventTypes.map((type) => `[on${type}]`), '[draggable="true"]'].join();

/** Marks `elements` as having a pointer listener. */
export function registerPointerListeners(elements: Node[]): void {
  for (const element of elements) nodesWithListeners.add(element);
}

function registerEventTarget({ target }: Event): void {
  nodesWithListeners.add(target as Node);
}

/** Returns a predicate for whether an element has its own pointer listener at the time of this call. */
export function createListenerPredicate(): (element: Element) => boolean {
  // Only the hook sees the page's listeners. It reports each new target by dispatching an event on it.
  if (queryHook('has-listener-targets')) {
    for (const root of getAllRoots())
      root.addEventListener(getHookEventName('listener-target'), registerEventTarget, true);
    queryHook('report-listener-targets');
  }
  return (element) =>
    nodesWithListeners.has(element) || (element.hasAttributes() && element.matches(inlineHandlerSelector));
}
