import { truncateText } from '../../../text/truncate.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { SelectOption, PageApi } from '../../../protocol/messages/page.ts';
import type { RpcReply } from '../../../protocol/rpc/rpc-connection.ts';
import type { PreparedTarget } from '../checks/actionability.ts';
import type { StepContext } from '../step-context.ts';
import { insertTextAtFocus, pressChord } from '../input/keyboard.ts';
import { parseChord } from '../input/key-definitions.ts';
import { escapePageText } from '../../reading/snapshot/escape-page-text.ts';
import { clickTarget, clickIntent } from '../input/pointer.ts';
import { defineStep } from '../step-definition.ts';

type SelectOptionList = RpcReply<PageApi['listOptions']>;

const maxListedOptionCount = 40;
const maxScrollCount = 200;

function normalizeLabel(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/\s+/g, ' ')
    .trim()
    .toLowerCase();
}

function findExactOption(options: SelectOption[], requestedText: string): SelectOption | undefined {
  const predicates = [
    ({ label }: SelectOption) => label === requestedText,
    ({ value }: SelectOption) => value === requestedText && !!value,
    ({ label, value }: SelectOption) => [label, value].map(normalizeLabel).includes(normalizeLabel(requestedText)),
  ];
  return predicates.flatMap((predicate) =>
    options.filter(predicate).sort((a, b) => Number(a.disabled) - Number(b.disabled)),
  )[0];
}

function resolveOption(options: SelectOption[], requestedText: string, controlLabel: string): SelectOption {
  const partialMatches = options.filter(({ label }) =>
    ` ${normalizeLabel(label)}`.includes(` ${normalizeLabel(requestedText)}`),
  );
  const option =
    findExactOption(options, requestedText) ?? (partialMatches.length === 1 ? partialMatches[0] : undefined);
  if (option?.disabled)
    throw new LanyardError('NOT_ACTIONABLE', `The option ${JSON.stringify(requestedText)} is disabled.`);
  if (option) return option;
  const listedOptions = partialMatches.length ? partialMatches : options;
  const labels = listedOptions.slice(0, maxListedOptionCount).map(({ label }) => escapePageText(label));
  if (listedOptions.length > maxListedOptionCount) labels.push(`${listedOptions.length - maxListedOptionCount} more`);
  const problem = partialMatches.length ? 'several options like' : 'no option';
  const message = `${controlLabel} has ${problem} ${JSON.stringify(truncateText(requestedText, 80))}.`;
  if (!labels.length) throw new LanyardError('NOT_FOUND', `${message} It shows none.`);
  throw new LanyardError(partialMatches.length ? 'AMBIGUOUS' : 'NOT_FOUND', message, {
    remedy: 'Choose from:',
    details: [labels.join(' | ')],
  });
}

function readOptionList(stepContext: StepContext, { doc, id }: PreparedTarget): Promise<SelectOptionList> {
  return stepContext.context.callPageScript(doc, 'listOptions', { id });
}

async function selectNativeOptions(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  requestedTexts: string[],
): Promise<void> {
  const { selectedOptions, isMultiple } = await stepContext.retryUntilActionable(async () => {
    const list = await readOptionList(stepContext, preparedTarget);
    const resolvedOptions = requestedTexts.map((text) => resolveOption(list.options, text, preparedTarget.label));
    return { ...list, selectedOptions: list.options.filter((option) => resolvedOptions.includes(option)) };
  });
  if (selectedOptions.length !== 1 && !isMultiple)
    throw new LanyardError('INVALID_INPUT', `values: ${preparedTarget.label} accepts only one option.`);
  stepContext.recorder.stepDetails.selectedLabels = selectedOptions.map(({ label }) => label);
  const option = selectedOptions.map(({ label }) => label).join(', ');
  const { doc, id } = await stepContext.prepareTarget({ doc: preparedTarget.doc, id: preparedTarget.id }, 'choose', {
    kind: 'choose',
    verb: `choose ${JSON.stringify(option)} in`,
    option,
  });
  await stepContext.dispatcher.dispatchScriptedInput(() =>
    stepContext.context.callPageScript(doc, 'selectOptions', {
      id,
      optionIds: selectedOptions.map((selectedOption) => selectedOption.id),
    }),
  );
  const { value, isDetached } = await stepContext.readControlState(preparedTarget);
  if (!isDetached && normalizeLabel(value) !== normalizeLabel(option)) {
    throw new LanyardError(
      'NOT_ACTIONABLE',
      `The page reset ${preparedTarget.label} to ${JSON.stringify(truncateText(value, 80))}.`,
    );
  }
}

/**
 * Opens the list and makes it render the option for `requestedText`: by typing if the list filters, otherwise by
 * scrolling if it is virtualized.
 */
async function revealOption(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  requestedText: string,
): Promise<SelectOption> {
  const readOptionsAfterInput = async (input: Promise<unknown>): Promise<SelectOptionList> => {
    await input;
    await stepContext.settleTracker.waitForSettle();
    return readOptionList(stepContext, preparedTarget);
  };
  let list = await readOptionList(stepContext, preparedTarget);
  if (!list.isOpen)
    list = await readOptionsAfterInput(
      clickTarget(
        stepContext,
        { doc: preparedTarget.doc, id: preparedTarget.id },
        {},
        { ...clickIntent, verb: 'open' },
      ),
    );
  const optionsByLabel = new Map(list.options.map((option) => [option.label, option]));
  const focus = await stepContext.getFocusedElement();
  if (!findExactOption(list.options, requestedText) && focus.isEditable && !focus.item?.states?.includes('readonly')) {
    await pressChord(stepContext, parseChord('Control+A', stepContext.isMac));
    list = await readOptionsAfterInput(insertTextAtFocus(stepContext, requestedText, focus));
    if (!list.options.length)
      await readOptionsAfterInput(
        pressChord(stepContext, parseChord('Control+A', stepContext.isMac)).then(() =>
          pressChord(stepContext, parseChord('Backspace', stepContext.isMac)),
        ),
      );
    else optionsByLabel.clear();
  }
  for (
    let scrollCount = 0;
    list.listId && !findExactOption(list.options, requestedText) && scrollCount < maxScrollCount;
    scrollCount++
  ) {
    const { hasMoved, isInnerScroller } = await stepContext.context.callPageScript(
      preparedTarget.doc,
      'scrollContainer',
      { id: list.listId, isInnerOnly: true },
    );
    if (!hasMoved || !isInnerScroller) break;
    for (const option of list.options) optionsByLabel.set(option.label, option);
    list = await readOptionsAfterInput(Promise.resolve());
  }
  for (const option of list.options) optionsByLabel.set(option.label, option);
  return resolveOption([...optionsByLabel.values()], requestedText, preparedTarget.label);
}

async function selectAriaOption(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  requestedText: string,
): Promise<void> {
  const option = await revealOption(stepContext, preparedTarget, requestedText);
  if (option.selected && (await readOptionList(stepContext, preparedTarget)).isMultiple) return;
  (stepContext.recorder.stepDetails.selectedLabels ??= []).push(option.label);
  await clickTarget(
    stepContext,
    { doc: preparedTarget.doc, id: option.id },
    {},
    { kind: 'choose', verb: 'choose', option: option.label },
  );
  await stepContext.settleTracker.waitForSettle();
  const { value, surroundingText, isDetached } = await stepContext.readControlState(preparedTarget);
  if (isDetached) return;
  const list = await readOptionList(stepContext, preparedTarget);
  const expectedLabel = normalizeLabel(option.label);
  const isOptionListed = list.isOpen && list.options.some(({ id }) => id === option.id);
  const isMarkedSelected = list.options.some(({ id, selected }) => id === option.id && selected);
  const isLabelDisplayed =
    normalizeLabel(`${value} ${surroundingText}`).includes(expectedLabel) ||
    (!!value && expectedLabel.includes(normalizeLabel(value)));
  const isSelectionDisplayed = isOptionListed ? isMarkedSelected : isLabelDisplayed;
  if (!isSelectionDisplayed && normalizeLabel(value) !== expectedLabel)
    throw new LanyardError(
      'UNCONFIRMED',
      `${JSON.stringify(truncateText(option.label, 80))} was clicked, but ${preparedTarget.label} does not show it as selected.`,
    );
}

export async function selectOptions(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  requestedTexts: string[],
): Promise<void> {
  if (preparedTarget.inputKind === 'select') return selectNativeOptions(stepContext, preparedTarget, requestedTexts);
  for (const text of requestedTexts) await selectAriaOption(stepContext, preparedTarget, text);
}

export const selectStep = defineStep({
  requiredFields: ['target'],
  requiresOneOf: ['text', 'values'],
  isValueEntry: true,
  alwaysSettles: true,
  async run({ target, text = '', values }, stepContext) {
    const preparedTarget = await stepContext.retryUntilActionable(() => stepContext.prepareTarget(target, 'choose'));
    const requestedTexts = values?.length || (values && !text) ? values : [text];
    await selectOptions(stepContext, preparedTarget, requestedTexts);
  },
});
