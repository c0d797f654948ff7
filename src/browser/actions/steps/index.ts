import { checkStep, uncheckStep } from './check.ts';
import { clickStep } from './click.ts';
import { dialogStep } from './dialog.ts';
import { dragStep } from './drag.ts';
import { extractStep } from './extract.ts';
import { fillStep } from './fill.ts';
import { hoverStep } from './hover.ts';
import { navigateStep } from './navigate.ts';
import { pressStep } from './press.ts';
import { scrollStep } from './scroll.ts';
import { selectTextStep } from './select-text.ts';
import { selectStep } from './select.ts';
import { tapStep } from './tap.ts';
import { typeStep } from './type.ts';
import { uploadStep } from './upload.ts';
import { waitStep } from './wait.ts';
import type { StepInput } from '../step-input.ts';

export const stepDefinitions = {
  click: clickStep,
  fill: fillStep,
  type: typeStep,
  select: selectStep,
  select_text: selectTextStep,
  check: checkStep,
  uncheck: uncheckStep,
  hover: hoverStep,
  tap: tapStep,
  press: pressStep,
  scroll: scrollStep,
  drag: dragStep,
  upload: uploadStep,
  wait: waitStep,
  navigate: navigateStep,
  extract: extractStep,
  dialog: dialogStep,
};

export type ActionName = keyof typeof stepDefinitions;

export type ActionStep = StepInput & { action: ActionName };
