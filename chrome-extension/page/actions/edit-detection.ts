import { getActiveElement, findClosest, getFlatTreeParent } from '../dom/flat-tree.ts';
import { getCheckedState, findClosestControl, getControlValue } from '../aria/outline-element.ts';
import { createRoleSelector, toggleRoles } from '../aria/roles.ts';
import { queryAll } from '../dom/shadow-roots.ts';

const toggleSelector = 'input:is([type="checkbox"], [type="radio"])';
const choiceSelector = 'select, input:is([type="range"], [type="color"], [type="file"])';
const searchSelector = '[type="search"], [role="searchbox"], [name="q"]';
const buttonSelector = '[type="submit"], [type="button"], [type="reset"], [type="image"]';
const textSelector = `textarea, input:not([type="hidden"], ${buttonSelector}, ${searchSelector}), [contenteditable]:not([contenteditable="false"])`;
/** Controls that dispatch a trusted `input` event for each edit. */
export const nativeControlSelector = `${toggleSelector}, ${choiceSelector}, ${textSelector}`;

const ariaRoleSelector = createRoleSelector([
  ...toggleRoles,
  'radiogroup',
  'slider',
  'spinbutton',
  'combobox',
  'listbox',
]);
/** Controls whose state is set by the page's script, without an `input` event. */
const ariaControlSelector = `:is(${ariaRoleSelector}):not(${toggleSelector}, ${choiceSelector}, ${searchSelector})`;

/** The maximum number of ancestors between a slider's track and the container that also holds its thumb. */
const maxTrackDepth = 3;

export function isNativeToggle(control: Element): control is HTMLInputElement {
  return control.matches(toggleSelector);
}

/** Serializes the part of `control` that an edit changes. */
export function serializeControlState(control: Element): string {
  if (control.matches('[role="radiogroup"], [role="listbox"]')) {
    const selectedOptions = queryAll('[aria-checked="true"], [aria-selected="true"]', control);
    return selectedOptions.map(getControlValue).join('\n');
  }
  return String(getCheckedState(control) ?? getControlValue(control).trim());
}

/** The state of a native `control` before its current `input` event, or null if that is unknown. */
export function inferStateBeforeInput(control: Element): string | null {
  if (isNativeToggle(control)) return String(!control.checked);
  if (control.matches(choiceSelector)) return null;
  return (control as Partial<HTMLInputElement>).defaultValue?.trim() ?? '';
}

/** The ARIA controls that a pointer or key press on `target` can change. */
export function findAriaControls(target: Element | null): Element[] {
  const label = findClosest(target, (element) => element instanceof HTMLLabelElement) as HTMLLabelElement | null;
  const controls: Element[] = [];
  for (let element = label?.control ?? target; element; element = getFlatTreeParent(element))
    if (element.matches(ariaControlSelector)) controls.push(element);
  return controls;
}

/** The thumbs of the ARIA slider whose track contains `target`. The role is on the thumb, beside the track. */
export function findSliderThumbs(target: Element | null): Element[] {
  if (findClosestControl(target)?.matches('a, button, input, [role="button"]')) return [];
  let container = target;
  for (let depth = 0; container && container !== document.body && depth <= maxTrackDepth; depth++) {
    const thumbs = container.querySelectorAll('[role="slider"]');
    if (thumbs.length) return [...thumbs];
    container = getFlatTreeParent(container);
  }
  return [];
}

/** The controls that the user probably edited before the page script was injected. */
export function findPreviouslyEditedControls(): Element[] {
  if (!hasReceivedInput()) return [];
  return queryAll(`${nativeControlSelector}, ${ariaControlSelector}`).filter(isProbablyEdited);
}

/** `navigator.userActivation` cannot be used: Chrome preserves it across a same-origin navigation. */
function hasReceivedInput(): boolean {
  return ['pointerdown', 'keydown', 'input'].some((type) => performance.eventCounts.get(type));
}

function isProbablyEdited(control: Element): boolean {
  // Unlike a comparison with the default value, this excludes values that were set by script.
  const hasUserValidity = control.matches(':user-valid, :user-invalid');
  if (control.matches(`${toggleSelector}, select`)) return hasUserValidity;
  const hasFocus = control === getActiveElement();
  // Chrome does not set the user validity of a slider or a file input.
  if (control.matches(choiceSelector)) return hasFocus || hasNonDefaultValue(control as HTMLInputElement);
  if (!control.matches(textSelector)) return hasFocus || hasNonDefaultAriaState(control);
  if (!getControlValue(control).trim()) return false;
  const { value, defaultValue } = control as Partial<HTMLInputElement>;
  // React copies typed text into `defaultValue`. A contenteditable element has no default value.
  return hasUserValidity || hasFocus || defaultValue === undefined || value !== defaultValue;
}

function hasNonDefaultValue(input: HTMLInputElement): boolean {
  if (input.files) return input.files.length > 0;
  // Assigning `defaultValue` sanitizes it: a slider without one is at its midpoint.
  const resetInput = input.cloneNode() as HTMLInputElement;
  resetInput.value = input.defaultValue;
  return input.value !== resetInput.value;
}

/** The DOM does not keep the initial state of an ARIA control, so "off" and the minimum are assumed. */
function hasNonDefaultAriaState(control: Element): boolean {
  const value = control.getAttribute('aria-valuenow');
  if (value !== null) return Number(value) !== Number(control.getAttribute('aria-valuemin'));
  return control.getAttribute('aria-checked') === 'true';
}
