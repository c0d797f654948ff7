import { queryHook } from '../../hook/hook-queries.ts';
import { isElement, getShadowRoot } from './flat-tree.ts';

export type TreeRoot = Document | ShadowRoot;

/** Above this number of added elements, checking each is slower than searching the document again. */
const maxAddedNodeCount = 1000;

function findShadowRoots(start: Document | Element): ShadowRoot[] {
  const startShadowRoot = start instanceof Element && getShadowRoot(start);
  const shadowRoots = startShadowRoot ? [startShadowRoot] : [];
  const searchRoot = (root: ParentNode): void => {
    const elements = root.querySelectorAll('*');
    for (let index = 0; index < elements.length; index++) {
      const shadowRoot = getShadowRoot(elements[index] as Element);
      if (shadowRoot) shadowRoots.push(shadowRoot);
    }
  };
  searchRoot(start);
  for (const root of shadowRoots) searchRoot(root);
  return shadowRoots;
}

let cachedRoots: TreeRoot[] | undefined;
let addedElements: Node[] = [];
const observer = new MutationObserver(recordAddedElements);

function recordAddedElements(records: MutationRecord[]): void {
  for (const { addedNodes } of records) for (const node of addedNodes) if (isElement(node)) addedElements.push(node);
  if (addedElements.length > maxAddedNodeCount) invalidateCache();
}

function invalidateCache(): void {
  observer.disconnect();
  [cachedRoots, addedElements] = [undefined, []];
}

/**
 * Returns the document and all its shadow roots. Finding them requires a check of every element, so the result is
 * cached until a root may have been added: by `attachShadow`, with an inserted node, or by the parser.
 */
export function getAllRoots(): TreeRoot[] {
  recordAddedElements(observer.takeRecords());
  const hasShadowRoots = (node: Node): boolean => node.isConnected && findShadowRoots(node as Element).length > 0;
  if (!queryHook('are-shadow-roots-unchanged') || addedElements.splice(0).some(hasShadowRoots)) invalidateCache();
  if (cachedRoots) return (cachedRoots = cachedRoots.filter((root) => root.isConnected));
  const roots = [document, ...findShadowRoots(document)];
  if (document.readyState === 'loading') return roots;
  for (const root of roots) observer.observe(root, { subtree: true, childList: true });
  return (cachedRoots = roots);
}

/** Like `querySelectorAll`, but includes shadow roots. */
export function queryAll(selector: string, start?: Element): Element[] {
  const roots = start ? [start, ...findShadowRoots(start)] : getAllRoots();
  return roots.flatMap((root) => [...root.querySelectorAll(selector)]);
}
