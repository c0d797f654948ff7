import { getRootElement } from '../dom/flat-tree.ts';
import { isFrame } from '../dom/frames.ts';
import { getAllRoots } from '../dom/shadow-roots.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';
import { computeVisibility } from '../dom/visibility.ts';

/** The document state that can change without a DOM mutation: CSS visibility and field values. */
export interface DomStateSnapshot {
  /** The outermost hidden elements. */
  hidden: Set<Element>;
  fields: Map<Element, string>;
  frames: Element[];
  roots: ShadowRoot[];
}

const skippedTags = new Set(['script', 'style', 'link', 'meta', 'template', 'noscript', 'br']);

export function serializeFieldState(field: Element): string {
  const { value, checked, selectedOptions } = field as HTMLInputElement & HTMLSelectElement;
  const serializedValue = selectedOptions ? [...selectedOptions].map(({ index }) => index).join() : value;
  return `${checked} ${field.matches(':user-invalid')} ${serializedValue}`;
}

export function captureDomState(): DomStateSnapshot {
  const snapshot: DomStateSnapshot = { hidden: new Set(), fields: new Map(), frames: [], roots: [] };
  const shadowRootsByHost = new Map(
    getAllRoots().flatMap((root) => (root instanceof ShadowRoot ? [[root.host, root]] : [])),
  );
  const stack: (Element | ShadowRoot)[] = [getRootElement()];
  for (let parent = stack.pop(); parent; parent = stack.pop()) {
    for (let element = parent.firstElementChild; element; element = element.nextElementSibling) {
      const tag = element.localName;
      if (skippedTags.has(tag)) continue;
      if (tag === 'input' || tag === 'select' || tag === 'textarea')
        snapshot.fields.set(element, serializeFieldState(element));
      // Registers the field as masked before the action can change its `type` to reveal the password.
      if (tag === 'input' && element.getAttribute('type') === 'password') detectSecretKind(element);
      if (computeVisibility(element) === 'hidden') snapshot.hidden.add(element);
      else if (isFrame(element)) snapshot.frames.push(element);
      else if (tag !== 'select' && tag !== 'svg') {
        const root = shadowRootsByHost.get(element);
        if (root) {
          snapshot.roots.push(root);
          stack.push(root);
        }
        stack.push(element);
      }
    }
  }
  return snapshot;
}
