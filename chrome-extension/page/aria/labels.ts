import type { TreeRoot } from '../dom/shadow-roots.ts';

interface LabelIndex {
  byId: Map<string, HTMLLabelElement[]>;
  observer: MutationObserver;
}

const indexes = new WeakMap<TreeRoot, LabelIndex>();

/** Equivalent to `field.labels`, which is slow because it scans the whole document for each field. */
export function getLabels(field: Element): HTMLLabelElement[] {
  const id = field.getAttribute('id');
  const root = findRoot(field);
  const explicitLabels = (id && root?.getElementById(id) === field && getLabelIndex(root).get(id)) || [];
  const wrappingLabel = field.closest('label');
  return wrappingLabel && !wrappingLabel.hasAttribute('for') && wrappingLabel.control === field
    ? [wrappingLabel, ...explicitLabels]
    : explicitLabels;
}

/** Returns the elements that `aria-labelledby` references, in the attribute's order. */
export function getLabelledByElements(element: Element): Element[] {
  const ids = element.getAttribute('aria-labelledby');
  const root = ids && findRoot(element);
  return root ? ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []) : [];
}

function findRoot(element: Element): TreeRoot | undefined {
  return element.isConnected ? (element.getRootNode() as TreeRoot) : undefined;
}

function getLabelIndex(root: TreeRoot): LabelIndex['byId'] {
  const cachedIndex = indexes.get(root);
  if (cachedIndex && cachedIndex.observer.takeRecords().length === 0) return cachedIndex.byId;
  cachedIndex?.observer.disconnect();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    indexes.delete(root);
  });
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ['for'] });
  const byId = Map.groupBy(root.querySelectorAll('label'), (label) => label.htmlFor);
  indexes.set(root, { byId, observer });
  return byId;
}
