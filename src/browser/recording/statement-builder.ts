import { ModifierBit, parseChord, parseModifiers } from '../actions/input/key-definitions.ts';
import type { ActionName } from '../actions/steps/index.ts';
import { parseTarget } from '../reading/targets/parse-target.ts';
import {
  escapeRegexLiteral,
  formatOptionsArgument,
  type ExpressionBuilder,
  toStringLiteral,
} from './expression-builder.ts';
import type { RecordedStep, TextAssertion } from './recording-store.ts';

/** Matches text that varies between runs: clock times, dates, long numbers and generated ids. */
const volatileTextPattern = /\d{1,2}:\d\d(?::\d\d)?|\d{4}-\d\d-\d\d|\b(?=[a-f-]*\d)[\da-f][\da-f-]{7,}\b|\d{4,}/gi;

function getModifierNames(bits: number): string[] {
  return Object.entries(ModifierBit).flatMap(([name, bit]) => (bits & bit ? name : []));
}

/** Returns the locator call that focuses a target before typing, with the caret at the end if it is editable. */
function getFocusCall(inputKind: RecordedStep['inputKind']): string {
  if (inputKind === 'text') return "press('End')";
  return inputKind === 'rich' ? "press('ControlOrMeta+End')" : 'click()';
}

/** Builds the Playwright statements for the steps and assertions of one page. */
export class StatementBuilder {
  constructor(
    private readonly pageVariable: string,
    private readonly expressions: ExpressionBuilder,
  ) {}

  buildUrlAssertion(url: string): string[] {
    const { pathname, hash } = new URL(url);
    const route = hash.startsWith('#/') ? hash.replace(/\?.*/, '') : '';
    if (this.expressions.hasSecret(pathname + route)) return [];
    const toPattern = (urlSegment: string): string =>
      urlSegment.split(volatileTextPattern).map(escapeRegexLiteral).join('[^/]+');
    return [
      `await expect(${this.pageVariable}).toHaveURL(/${toPattern(pathname)}${route && `.*${toPattern(route)}`}([?#]|$)/);`,
    ];
  }

  buildTextAssertion({ frames, text, isAbsent }: TextAssertion): string[] {
    const [stableText = ''] = text.split(volatileTextPattern).sort((a, b) => b.length - a.length);
    // `text` may be truncated at either end, and the redactor finds a secret's fragment by the `…` beside it.
    const hasSecret = this.expressions.hasSecret(text) || this.expressions.hasSecret(`…${text}…`);
    if (!stableText.trim() || hasSecret || text.includes('[redacted') || (isAbsent && stableText !== text)) return [];
    return [
      this.buildVisibilityAssertion(
        `${this.expressions.buildFrameExpression(this.pageVariable, frames)}.getByText(${toStringLiteral(stableText.trim())})`,
        isAbsent,
      ),
    ];
  }

  buildStepStatements(recordedStep: RecordedStep): string[] {
    const { pageVariable, expressions } = this;
    const { step, inputKind, selectedLabels = [] } = recordedStep;
    const { target, dx = 0, dy = 0 } = step;
    const action = step.action as ActionName;
    const locator = target ? this.buildTargetLocator(recordedStep, target) : '';
    const { by, position: point } = recordedStep.locatorPaths.get(target ?? '')?.at(-1) ?? {};
    const buildTextArgument = (): string =>
      expressions.buildStringExpression(step.text ?? '', by && Object.values(by).at(-1), recordedStep.isSecret);
    const position = point && `{ x: ${point.x}, y: ${point.y} }`;
    const buildLocatorStatement = (call: string): string => `await ${locator}.${call};`;
    if (selectedLabels.length) return this.buildSelectStatements(locator, inputKind === 'select', selectedLabels);
    switch (action) {
      case 'click': {
        const modifierKeys = getModifierNames(parseModifiers(step.modifiers, false)).map(toStringLiteral).join(', ');
        const { button, count } = step;
        const clickOptions = {
          button: button && toStringLiteral(button),
          clickCount: count,
          modifiers: modifierKeys && `[${modifierKeys}]`,
          position,
        };
        return [buildLocatorStatement(`click(${formatOptionsArgument(clickOptions)})`)];
      }
      case 'hover':
      case 'tap':
        return [buildLocatorStatement(`${action}(${formatOptionsArgument({ position })})`)];
      case 'check':
      case 'uncheck':
        return [buildLocatorStatement(`${action}()`)];
      case 'fill':
        return inputKind === 'slider'
          ? [`await slide(${locator}, ${buildTextArgument()});`]
          : [buildLocatorStatement(`fill(${buildTextArgument()})`)];
      case 'type':
        return [
          ...(target ? [buildLocatorStatement(getFocusCall(inputKind))] : []),
          `await ${pageVariable}.keyboard.type(${buildTextArgument()});`,
        ];
      case 'press': {
        const { key, modifiers } = parseChord(step.key ?? '', false);
        const modifierKeys = getModifierNames(modifiers).map((name) => name.replace('Control', 'ControlOrMeta'));
        const chord = [...modifierKeys, key === ' ' ? 'Space' : key].join('+');
        const pressCall = `press(${expressions.buildStringExpression(chord, 'key', recordedStep.isSecret && key.length === 1)})`;
        return Array<string>(step.count ?? 1).fill(
          target ? buildLocatorStatement(pressCall) : `await ${pageVariable}.keyboard.${pressCall};`,
        );
      }
      case 'select_text':
        return [`await selectText(${locator}, ${buildTextArgument()});`];
      case 'scroll':
        if (target && !dx && !dy) return [buildLocatorStatement('scrollIntoViewIfNeeded()')];
        return [
          ...(target ? [buildLocatorStatement('hover()')] : []),
          `await ${pageVariable}.mouse.wheel(${dx}, ${dx || dy ? dy : 600});`,
        ];
      case 'drag':
        return this.buildDragStatements(recordedStep, locator, position);
      case 'upload': {
        const files = `[${step.paths?.map(toStringLiteral).join(', ')}]`;
        if (inputKind === 'file') return [buildLocatorStatement(`setInputFiles(${files})`)];
        return inputKind === 'drop'
          ? [buildLocatorStatement(`drop({ files: ${files} })`)]
          : [`await chooseFiles(${locator}, ${files});`];
      }
      case 'wait':
        return this.buildWaitStatements(recordedStep, locator);
      case 'navigate': {
        const historyCalls = new Map(Object.entries({ back: 'goBack()', forward: 'goForward()', reload: 'reload()' }));
        const url = step.url ?? '';
        const navigationCall = historyCalls.get(url) ?? `goto(${expressions.buildStringExpression(url, 'url')})`;
        return [`await ${pageVariable}.${navigationCall};`];
      }
      case 'select':
      case 'extract':
      case 'dialog':
        return [];
    }
  }

  /** Uses the recorded locator path for `rawTarget`. If there is none, derives a locator from `rawTarget` itself. */
  private buildTargetLocator({ locatorPaths }: RecordedStep, rawTarget: string): string {
    const path = locatorPaths.get(rawTarget);
    if (path) return this.expressions.buildLocatorExpression(this.pageVariable, path);
    const target = parseTarget(rawTarget);
    if (!('query' in target)) return `unknownElement(${toStringLiteral(rawTarget)})`;
    const { role, text, mayBeSelector } = target.query;
    const name = this.expressions.buildStringExpression(text);
    if (role && !/^(text|clickable|iframe)$/.test(role))
      return `${this.pageVariable}.getByRole(${toStringLiteral(role)}, { name: ${name} })`;
    const isCssSelector = mayBeSelector && /^[#.[][a-z]|^[a-z]+[#.[][a-z]/.test(text);
    return `${this.pageVariable}.${isCssSelector ? 'locator' : 'getByText'}(${name})`;
  }

  private buildVisibilityAssertion(locator: string, isAbsent = false): string {
    return `await expect(${locator}.filter({ visible: true }))${isAbsent ? '.toHaveCount(0)' : '.not.toHaveCount(0)'};`;
  }

  private buildSelectStatements(locator: string, isNativeSelect: boolean, labels: string[]): string[] {
    const names = labels.map((label) => this.expressions.buildStringExpression(label));
    if (!isNativeSelect) return names.map((name) => `await chooseOption(${locator}, ${name});`);
    return [`await ${locator}.selectOption([${names.map((name) => `{ label: ${name} }`).join(', ')}]);`];
  }

  private buildDragStatements(recordedStep: RecordedStep, locator: string, position?: string): string[] {
    const { to, via = [], dx = 0, dy = 0, modifiers } = recordedStep.step;
    const modifierKeys = getModifierNames(parseModifiers(modifiers, false)).map(toStringLiteral);
    if (to && !via.length && !modifierKeys.length && !position && !recordedStep.locatorPaths.get(to)?.at(-1)?.position)
      return [`await ${locator}.dragTo(${this.buildTargetLocator(recordedStep, to)});`];
    const waypointStatements = [...via, ...(to ? [to] : [])].map((waypoint) => {
      const point = recordedStep.locatorPaths.get(waypoint)?.at(-1)?.position;
      return `await ${this.buildTargetLocator(recordedStep, waypoint)}.hover(${formatOptionsArgument({ position: point && JSON.stringify(point) })});`;
    });
    return [
      `await ${locator}.hover(${formatOptionsArgument({ position })});`,
      ...modifierKeys.map((key) => `await ${this.pageVariable}.keyboard.down(${key});`),
      `await ${this.pageVariable}.mouse.down();`,
      ...waypointStatements,
      ...(to ? [] : [`await moveBy(${locator}, ${dx}, ${dy}${position ? `, ${position}` : ''});`]),
      `await ${this.pageVariable}.mouse.up();`,
      ...modifierKeys.map((key) => `await ${this.pageVariable}.keyboard.up(${key});`),
    ];
  }

  private buildWaitStatements(
    { step: { target, text, url, gone, timeoutMs } }: RecordedStep,
    locator: string,
  ): string[] {
    if (!target && !text && !url) return [`await ${this.pageVariable}.waitForTimeout(${timeoutMs});`];
    const pattern = url && !this.expressions.hasSecret(url) && url.trim().split('*').map(escapeRegexLiteral).join('.*');
    return [
      pattern && `await expect(${this.pageVariable})${gone ? '.not' : ''}.toHaveURL(/${pattern}/i);`,
      text &&
        `await expect.poll(() => showsText(${this.pageVariable}, ${this.expressions.buildStringExpression(text)})).toBe(${!gone});`,
      target && !locator.startsWith('unknownElement') && this.buildVisibilityAssertion(locator, gone),
    ].flatMap((line) => line || []);
  }
}
