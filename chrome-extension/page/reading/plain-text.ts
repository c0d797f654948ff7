import { isFrame } from '../dom/frames.ts';
import { getFieldText, visitVisibleChildren, getTextSeparator, isWhitespacePreserved } from './visible-content.ts';
import type { ElementVisibility } from '../dom/visibility.ts';

const separatorPrecedence = ['', ' ', '\t', '\n'];

/** Like `innerText`, but includes shadow roots and the values of fields. */
export function extractPlainText(root: Element, formatFrame: (frame: Element) => string = () => ''): string {
  let text = '';
  let pendingSeparator = '';
  const addSeparator = (separator: string): void => {
    if (separator === '\t' && pendingSeparator.startsWith('\t')) pendingSeparator += separator;
    else if (separatorPrecedence.indexOf(separator) > separatorPrecedence.indexOf(pendingSeparator.charAt(0)))
      pendingSeparator = separator;
  };
  const appendText = (segment: string): void => {
    if (!segment) return;
    text += text ? pendingSeparator + segment : segment;
    pendingSeparator = '';
  };
  const appendCollapsedText = (data: string): void => {
    const collapsedText = data.replace(/\s+/g, ' ');
    if (collapsedText.startsWith(' ')) addSeparator(' ');
    appendText(collapsedText.trim());
    if (collapsedText.endsWith(' ')) addSeparator(' ');
  };

  function writeElement(element: Element, visibility: ElementVisibility): void {
    const style = getComputedStyle(element);
    const replacementText = isFrame(element) ? formatFrame(element) : getFieldText(element);
    const separator = element.localName === 'br' || isFrame(element) ? '\n' : getTextSeparator(style);
    addSeparator(separator);
    if (replacementText !== undefined) appendText(replacementText);
    else if (element.localName !== 'annotation')
      visitVisibleChildren(
        element,
        visibility,
        isWhitespacePreserved(style) ? appendText : appendCollapsedText,
        writeElement,
      );
    if (separator !== '\t') addSeparator(separator);
  }

  writeElement(root, 'visible');
  return text;
}
