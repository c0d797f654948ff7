import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { InputKind, ControlState, SelectOption, PageApi } from '../../../src/protocol/messages/page.ts';
import { escapeRegex } from '../../../src/text/regex.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getActiveElement, isInclusiveAncestor, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';
import { requireElement, getElementId } from '../dom/element-ids.ts';
import { getCheckedState, formatElement, isDisabled, getControlValue } from '../aria/outline-element.ts';
import { computeAccessibleName, computeVisibleText } from '../aria/accessible-name.ts';
import { createRoleSelector, getRole, menuItemRoles } from '../aria/roles.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { isElementVisible } from '../dom/visibility.ts';

const pickerExampleValues: Record<string, string | undefined> = {
  date: '2027-01-31',
  time: '14:30',
  'datetime-local': '2027-01-31T14:30',
  month: '2027-01',
  week: '2027-W05',
  color: '#00bcd4',
  range: '50',
};

export function getInputKind(element: Element): InputKind {
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return 'file';
    if (pickerExampleValues[element.type]) return 'picker';
    return /^(checkbox|radio|button|submit|reset|image|hidden)$/.test(element.type) ? 'none' : 'text';
  }
  if (element instanceof HTMLTextAreaElement) return 'text';
  if (element instanceof HTMLSelectElement) return 'select';
  if ((element as HTMLElement).isContentEditable || (element as { editContext?: unknown }).editContext) return 'rich';
  return /^(slider|spinbutton)$/.test(getRole(element)) ? 'slider' : 'none';
}

export function dispatchChangeEvents(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

export function readControlState(element: Element | undefined): ControlState {
  if (!element?.isConnected) return { value: '', isDetached: true, surroundingText: '' };
  const hasOptionList = /combobox|listbox/.test(getRole(element)) || element.hasAttribute('aria-haspopup');
  let container = element;
  for (let level = 0; hasOptionList && level < 3; level++) container = getFlatTreeParent(container) ?? container;
  const ariaValue = element.getAttribute('aria-valuenow');
  const value = ariaValue !== null && getInputKind(element) === 'slider' ? ariaValue : getControlValue(element);
  return {
    value,
    checked: getCheckedState(element),
    isDetached: false,
    surroundingText: hasOptionList ? computeVisibleText(container) : '',
  };
}

/** Assigns the value directly, because date, color and range inputs have no locale-independent typed format. */
export function setValue({ id, text }: RpcParams<PageApi['setValue']>): string {
  const input = requireElement(id) as HTMLInputElement;
  const testInput = input.cloneNode() as HTMLInputElement;
  const trimmedText = text.trim();
  const expectedValue =
    input.type === 'color'
      ? trimmedText.toLowerCase()
      : trimmedText.replace(/^(\d{4})[/.](\d\d)[/.]/, '$1-$2-').replace(/^(?=\d:)/, '0');
  testInput.value = expectedValue;
  if (!isValueAccepted(testInput, expectedValue))
    throw new LanyardError('INVALID_INPUT', `text: ${formatElement(input)} expects ${describeValueFormat(input)}.`);
  input.focus();
  input.value = testInput.value;
  dispatchChangeEvents(input);
  return testInput.value;
}

/** Whether the value sanitization of `input` accepted the assigned `expectedValue`. */
function isValueAccepted(input: HTMLInputElement, expectedValue: string): boolean {
  if (input.type === 'range') return expectedValue !== '' && Number(input.value) === Number(expectedValue);
  if (input.type === 'color') return input.value === expectedValue;
  return !!input.value || !expectedValue;
}

function describeValueFormat(input: HTMLInputElement): string {
  if (input.type !== 'range') return `a value like ${pickerExampleValues[input.type]}`;
  const step = input.step === 'any' ? 'any' : parseNumber(input.step, 1);
  return `a number from ${parseNumber(input.min, 0)} to ${parseNumber(input.max, 100)} in steps of ${step}`;
}

function findControlledLists(element: Element): Element[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = `${element.getAttribute('aria-controls') ?? ''} ${element.getAttribute('aria-owns') ?? ''}`.split(/\s+/);
  return ids.flatMap((id) => (id && (root.getElementById(id) ?? document.getElementById(id))) || []);
}

export function listOptions({ id }: RpcParams<PageApi['listOptions']>): RpcReply<PageApi['listOptions']> {
  const element = requireElement(id);
  if (element instanceof HTMLSelectElement) {
    const nativeOptions = [...element.options].map((option): SelectOption => {
      return {
        id: getElementId(option),
        label: collapseWhitespace(option.label),
        value: option.value,
        selected: option.selected,
        disabled: option.matches(':disabled'),
      };
    });
    return { options: nativeOptions, isMultiple: element.multiple, isOpen: true };
  }
  const allOptions = queryAll(
    `${createRoleSelector([...menuItemRoles, 'option', 'radio', 'treeitem'])}, input[type="radio"]`,
  );
  const lists = [element, ...findControlledLists(element)];
  const ownedOptions = allOptions.filter((option) => lists.some((list) => isInclusiveAncestor(list, option)));
  // If the control owns no options, all visible options are attributed to it while it is expanded.
  const isExpanded =
    element.getAttribute('aria-expanded') === 'true' ||
    (!element.hasAttribute('aria-expanded') && isInclusiveAncestor(element, getActiveElement()));
  const candidateOptions =
    ownedOptions.length || !isExpanded
      ? ownedOptions
      : allOptions.filter((option) => /^(option|menuitem)/.test(getRole(option)));
  const visibleOptions = candidateOptions.filter(isElementVisible);
  const list = visibleOptions[0] && getFlatTreeParent(visibleOptions[0]);
  return {
    options: visibleOptions.map((option) => ({
      id: getElementId(option),
      label: computeAccessibleName(option, getRole(option)),
      value: option.getAttribute('value') ?? option.getAttribute('data-value') ?? '',
      selected: option.getAttribute('aria-selected') === 'true' || getCheckedState(option) === true,
      disabled: isDisabled(option),
    })),
    isMultiple: [...lists, list].some((container) => container?.getAttribute('aria-multiselectable') === 'true'),
    isOpen: visibleOptions.length > 0,
    listId: list ? getElementId(list) : undefined,
  };
}

/** Sets the selection directly: Chrome renders a native dropdown outside the page, where CDP input cannot reach it. */
export function selectOptions({ id, optionIds }: RpcParams<PageApi['selectOptions']>): void {
  const select = requireElement(id) as HTMLSelectElement;
  select.focus();
  for (const option of select.options) option.selected = optionIds.includes(getElementId(option));
  dispatchChangeEvents(select);
}

export function selectText({ id, text }: RpcParams<PageApi['selectText']>): void {
  const element = requireElement(id) as HTMLElement;
  const notFoundError = new LanyardError('NOT_FOUND', `${formatElement(element)} does not contain that text.`);
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const start = element.value.indexOf(text);
    if (start < 0) throw notFoundError;
    if (element.selectionStart === null)
      throw new LanyardError('NOT_ACTIONABLE', `Part of a field of type ${element.type} cannot be selected.`, {
        remedy: 'Use fill.',
      });
    element.focus();
    return element.setSelectionRange(start, start + text.length);
  }
  const textNodes: Text[] = [];
  for (const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT); walker.nextNode();)
    textNodes.push(walker.currentNode as Text);
  const pattern = text.trim().split(/\s+/).map(escapeRegex).join('\\s*');
  const match = new RegExp(pattern).exec(textNodes.map(({ data }) => data).join(''));
  if (!match) throw notFoundError;
  const toTextPosition = (offset: number, isEnd: boolean): [Text, number] => {
    let remainingOffset = offset;
    const node = textNodes.find(({ length }) => {
      const containsOffset = isEnd ? remainingOffset <= length : remainingOffset < length;
      if (!containsOffset) remainingOffset -= length;
      return containsOffset;
    });
    return [node as Text, remainingOffset];
  };
  const editor =
    element.closest<HTMLElement>('[contenteditable]') ?? element.querySelector<HTMLElement>('[contenteditable]');
  editor?.focus();
  getSelection()?.setBaseAndExtent(
    ...toTextPosition(match.index, false),
    ...toTextPosition(match.index + match[0].length, true),
  );
}

/** Chrome uses `defaultValue` for a range attribute that is not a number. */
function parseNumber(attribute: string, defaultValue: number): number {
  const value = Number.parseFloat(attribute);
  return Number.isNaN(value) ? defaultValue : value;
}
