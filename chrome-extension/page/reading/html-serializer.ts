import { isFrame } from '../dom/frames.ts';
import { getCheckedState } from '../aria/outline-element.ts';
import {
  getFieldText,
  visitVisibleChildren,
  getTextSeparator,
  isToggle,
  isWhitespacePreserved,
} from './visible-content.ts';
import type { ElementVisibility } from '../dom/visibility.ts';

const voidTags = new Set('area br col embed hr img input source track wbr'.split(' '));
/** The attributes that the Markdown converter reads. */
const markdownAttributes = new Set(
  'id class role href src alt title start reversed open colspan rowspan encoding alttext aria-label aria-level aria-modal'.split(
    ' ',
  ),
);
/** Tags without semantics, for which only CSS determines whether they start a new line. */
const genericTagPattern = /^(span|div|body|html|slot|\w+-.*)$/;
const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const escapeText = (text: string): string => text.replace(/[&<>]/g, (character) => entities[character] ?? character);
const escapeAttributeValue = (text: string): string =>
  text.replace(/[&<>"]/g, (character) => entities[character] ?? character);

function serializeAttributes(element: Element, forMarkdown: boolean, fieldText?: string): string {
  const isInput = element.localName === 'input';
  let text = '';
  for (const name of element.getAttributeNames()) {
    const isMarkdownAttribute = markdownAttributes.has(name) || (name === 'value' && element.localName === 'li');
    if (forMarkdown ? !isMarkdownAttribute : name === 'srcdoc') continue;
    if (fieldText !== undefined && (name === 'checked' || (name === 'value' && !isToggle(element)))) continue;
    const value = element.getAttribute(name) ?? '';
    // A frame's links are relative to its own URL.
    const isRelative = (name === 'href' || name === 'src') && !value.startsWith('#');
    const resolvedValue = isRelative ? (URL.parse(value, element.baseURI)?.href ?? value) : value;
    text += ` ${name}="${escapeAttributeValue(isRelative && resolvedValue.startsWith('data:') ? 'data:…' : resolvedValue)}"`;
  }
  if (!isInput) return text;
  if (isToggle(element) && !forMarkdown) return getCheckedState(element) ? `${text} checked` : text;
  return `${text} value="${escapeAttributeValue(fieldText ?? '')}"`;
}

/**
 * Serializes the visible content of `root` as HTML, with shadow roots inlined and current field values. With
 * `forMarkdown`, layout that is defined only in CSS is expressed by tags.
 */
export function serializeHtml(root: Element, forMarkdown: boolean, formatFrame: (frame: Element) => string): string {
  let html = '';

  function writeElement(element: Element, visibility: ElementVisibility, isInsidePre: boolean): void {
    const { localName } = element;
    const style = getComputedStyle(element);
    const separator = getTextSeparator(style);
    const fieldText = getFieldText(element);
    let tag = localName;
    if (forMarkdown && (isFrame(element) || localName === 'select' || genericTagPattern.test(localName)))
      tag = separator === '\n' || isFrame(element) ? 'div' : 'span';
    const space = forMarkdown && separator && !isInsidePre && tag !== 'div' ? ' ' : '';
    const isPreformatted = isInsidePre || localName === 'pre';
    const shouldInsertBreaks = forMarkdown && !isPreformatted && isWhitespacePreserved(style);

    html += `${space}<${tag}${serializeAttributes(element, forMarkdown, fieldText)}>`;
    if (!voidTags.has(tag)) {
      if (isFrame(element)) html += formatFrame(element);
      else if (fieldText !== undefined && (forMarkdown || localName !== 'select')) html += escapeText(fieldText);
      else if (element instanceof HTMLSelectElement) html += [...element.options].map(serializeOption).join('');
      else if (localName !== 'svg' || element.textContent)
        visitVisibleChildren(
          element,
          visibility,
          (text) => (html += shouldInsertBreaks ? escapeText(text).replaceAll('\n', '<br>') : escapeText(text)),
          (child, childVisibility) => writeElement(child, childVisibility, isPreformatted),
        );
      html += `</${tag}>`;
    }
    const needsNewline =
      !forMarkdown && !isInsidePre && separator === '\n' && !/^\s*\n/.test(element.nextSibling?.nodeValue ?? '');
    html += needsNewline ? separator : space;
  }

  writeElement(root, 'visible', false);
  return html;
}

function serializeOption({ value, label, selected }: HTMLOptionElement): string {
  return `<option value="${escapeAttributeValue(value)}"${selected ? ' selected' : ''}>${escapeText(label)}</option>`;
}
