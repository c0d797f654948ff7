import { truncateText } from '../../../src/text/truncate.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getElementBox } from '../dom/viewport.ts';
import { requireElement } from '../dom/element-ids.ts';
import { toOutlineElement } from '../aria/outline-element.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';
import { isElementVisible } from '../dom/visibility.ts';

const maxAttributeLength = 500;
const defaultProperties = 'display width height color font-family font-size font-weight'.split(' ');
/** Reported only if their value has an effect. */
const optionalProperties =
  `position z-index margin padding border border-radius background-color background-image box-shadow
  line-height text-align opacity visibility overflow transform flex-direction justify-content align-items gap
  grid-template-columns pointer-events cursor`.split(/\s+/);
const initialValuePattern = /^(none|normal|auto|static|visible|start|row|0px( none .*)?|rgba\(0, 0, 0, 0\))$/;

/** Returns a CSS selector that matches only `element` within its document or shadow root. */
function computeUniqueSelector(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const segments: string[] = [];
  for (let current: Element | null = element; current; current = current.parentElement) {
    const id = current.getAttribute('id');
    if (id && root.querySelectorAll(`#${CSS.escape(id)}`).length === 1)
      return [`#${CSS.escape(id)}`, ...segments].join(' > ');
    const { localName } = current;
    const sameTagSiblings = [...(current.parentNode?.childNodes ?? [])].filter(
      (node) => (node as Element).localName === localName,
    );
    const indexSuffix = sameTagSiblings.length > 1 ? `:nth-of-type(${sameTagSiblings.indexOf(current) + 1})` : '';
    segments.unshift(CSS.escape(localName) + indexSuffix);
    if (root.querySelectorAll(segments.join(' > ')).length === 1) break;
  }
  return segments.join(' > ');
}

function readStyles(element: Element, names?: string[]): Record<string, string> {
  const computedStyle = getComputedStyle(element);
  const readProperty = (rawName: string): [string, string] => {
    const name = rawName.startsWith('--') ? rawName : rawName.replace(/(?<=[a-z])[A-Z]/g, '-$&').toLowerCase();
    return [name, truncateText(computedStyle.getPropertyValue(name), maxAttributeLength)];
  };
  const isSignificant = ([name, value]: [string, string]): boolean => {
    if (name === 'pointer-events') return value === 'none';
    if (name === 'opacity' && value === '1') return false;
    return !!value && !initialValuePattern.test(value);
  };
  return Object.fromEntries(
    names?.map(readProperty) ?? [
      ...defaultProperties.map(readProperty),
      ...optionalProperties.map(readProperty).filter(isSignificant),
    ],
  );
}

export function inspectElement({
  id,
  styles,
}: RpcParams<PageApi['inspectElement']>): RpcReply<PageApi['inspectElement']> {
  const element = requireElement(id);
  const readAttribute = (name: string): string =>
    name === 'value' && detectSecretKind(element)
      ? '[redacted]'
      : truncateText(element.getAttribute(name) ?? '', maxAttributeLength);
  return {
    item: toOutlineElement(element),
    tag: element.localName,
    selector: computeUniqueSelector(element),
    box: getElementBox(element),
    isVisible: isElementVisible(element),
    attributes: Object.fromEntries(element.getAttributeNames().map((name) => [name, readAttribute(name)])),
    styles: readStyles(element, styles),
  };
}
