import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import {
  type ActionabilityResult,
  type ControlState,
  type FocusState,
  type KeyboardInputKind,
  MatchTier,
  type PageHandlers,
  type PageInputApi,
} from '../../../src/protocol/messages/page.ts';
import type { RpcParams } from '../../../src/protocol/rpc/rpc-connection.ts';
import { checkActionability } from './actionability.ts';
import { getActiveElement, isInclusiveAncestor, getRootElement } from '../dom/flat-tree.ts';
import { selectOptions, getInputKind, readControlState, listOptions, selectText, setValue } from './control-values.ts';
import { computeControlDescriptor, computeTextInputDescriptor } from '../risk/control-descriptor.ts';
import { isFrame } from '../dom/frames.ts';
import { requireElement, findElement, getElementId } from '../dom/element-ids.ts';
import { findClosestControl, formatElement, toOutlineElement } from '../aria/outline-element.ts';
import { computeLocator } from '../inspect/locator.ts';
import { matchTarget } from '../reading/target-matching.ts';
import type { InputInterceptor } from './input-interceptor.ts';
import { waitForImmediateTasks, waitForInputListenerTasks } from './waits.ts';
import { FileUploader } from './file-uploader.ts';
import type { ActionObserver } from './action-observer.ts';

function getContentLength(element: Element): number | undefined {
  if ((element as { editContext?: unknown }).editContext) return undefined;
  return getInputKind(element) === 'rich'
    ? element.innerHTML.length
    : ((element as HTMLInputElement).value?.length ?? 0);
}

function describeFocus(nextInput: KeyboardInputKind | undefined): FocusState {
  const element = getActiveElement() ?? getRootElement();
  const inputKind = getInputKind(element);
  const isEditable = /^(text|rich|picker)$/.test(inputKind);
  const isTextInput = isEditable && nextInput === 'text';
  return {
    frameElementId: isFrame(element) ? getElementId(element) : undefined,
    item: element === document.body && inputKind === 'none' ? undefined : toOutlineElement(element),
    descriptor: isTextInput ? computeTextInputDescriptor(element) : computeControlDescriptor(element),
    isEditable,
    isMultiline: inputKind === 'rich' || element.localName === 'textarea',
    contentLength: getContentLength(element),
    hasSelection: !!getSelection()?.toString(),
  };
}

function isTextControl(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** Creates the handlers of `PageInputApi`. */
export function createInputHandlers(
  observer: ActionObserver,
  interceptor: InputInterceptor,
): PageHandlers<PageInputApi> {
  const uploader = new FileUploader();
  let pointerTarget: { element: Element; control: Element | null } | undefined;

  function takeControlState(element: Element | undefined): ControlState {
    if (element) observer.markFieldReported(element);
    return readControlState(element);
  }

  function startInputInterception({ hasPointerTarget }: RpcParams<PageInputApi['startInputInterception']>): void {
    if (!hasPointerTarget) observer.markInputPending();
    interceptor.startInputInterception(hasPointerTarget ? { pointerTarget } : {});
  }

  function focusElement({ id, caret }: RpcParams<PageInputApi['focusElement']>): void {
    const element = requireElement(id) as HTMLElement;
    const wasFocused = isInclusiveAncestor(element, getActiveElement());
    element.focus({ preventScroll: true });
    if (!isInclusiveAncestor(element, getActiveElement()))
      throw new LanyardError('NOT_ACTIONABLE', `${formatElement(element)} is not focusable.`, {
        remedy: 'Click it instead.',
      });
    if (caret === 'all' && isTextControl(element)) element.select();
    if (caret === 'end' && !wasFocused && getInputKind(element) !== 'none')
      getSelection()?.modify('move', 'forward', 'documentboundary');
    if (caret === 'all') interceptor.startInputInterception({ field: element });
  }

  async function prepareElement({
    interception,
    includesLocator,
    ...params
  }: RpcParams<PageInputApi['prepareElement']>): Promise<ActionabilityResult> {
    const { actionId } = observer;
    const { element, hitElement, actionability } = await checkActionability(params);
    // An interception that starts after its action has ended would block the user's input.
    if (actionId !== observer.actionId) throw new LanyardError('CANCELLED', 'The action ended during the check.');
    // If `hitElement` is a widget's decoration over its input, the decoration is the expected event target.
    pointerTarget = {
      element: isInclusiveAncestor(element, hitElement) ? element : hitElement,
      control: findClosestControl(hitElement),
    };
    const id = getElementId(element);
    const locator = includesLocator ? computeLocator({ id, point: params.point }) : undefined;
    observer.markInputPending();

    // The host must first hit-test a subframe in its ancestors, and obtain consent before a secret field is focused.
    const { isOverFrame, inputKind, descriptor } = actionability;
    const isInMainFrame = window === top && !isOverFrame;
    const acceptsText = (inputKind === 'text' || inputKind === 'rich') && !descriptor.secret;
    const isIntercepting = isInMainFrame && (interception === 'pointer' || (interception === 'text' && acceptsText));
    if (isIntercepting && interception === 'text') focusElement({ id, caret: 'all' });
    else if (isIntercepting) startInputInterception({ hasPointerTarget: true });
    return { ...actionability, locator, isIntercepting };
  }

  return {
    async prepareInput({ query, ...preparation }) {
      const match = matchTarget({ query, interaction: preparation.interaction });
      const isConclusive = match.matchCount === 1 && match.tier < MatchTier.hidden && !match.frames.length;
      const id = isConclusive && match.matches[0]?.item.id;
      return { match, actionability: id ? await prepareElement({ id, ...preparation }) : undefined };
    },
    prepareElement,
    startInputInterception,
    stopInputInterception: () => void interceptor.stopInputInterception(),
    async takeObservedInput() {
      const field = interceptor.expectedField;
      await (field && isTextControl(field) ? waitForInputListenerTasks() : waitForImmediateTasks());
      return { ...interceptor.stopInputInterception(), controlState: field && takeControlState(field) };
    },
    focusElement,
    getFocusState({ nextInput }) {
      const focus = describeFocus(nextInput);
      if (nextInput && !focus.frameElementId) startInputInterception({ hasPointerTarget: false });
      return focus;
    },
    async readControlState({ id }) {
      await waitForImmediateTasks();
      return takeControlState(findElement(id));
    },
    setValue,
    listOptions,
    selectOptions,
    selectText,
    findFileInput: (params) => uploader.findFileInput(params),
    stageFileChunk: (params) => uploader.stageFileChunk(params),
    deliverFiles: (params) => uploader.deliverFiles(params),
  };
}
