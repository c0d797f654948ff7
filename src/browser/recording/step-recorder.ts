import type { PageChanges, OutlineNode } from '../../protocol/messages/outline.ts';
import type { ActionabilityResult } from '../../protocol/messages/page.ts';
import type { TabOwner } from '../tabs/tab-owner.ts';
import type { DocumentHandle, ElementHandle } from '../reading/targets/ref-registry.ts';
import type { StepInput } from '../actions/step-input.ts';
import type { LocatedElement } from '../reading/targets/locate-target.ts';
import { flattenFrameResults, type FrameResultTree, type TabCallContext } from '../tabs/tab-call-context.ts';
import type { RecordedStep, RecordedEvent, LocatorPath, TextAssertion } from './recording-store.ts';

const maxCandidateTextCount = 12;
const maxAssertionCount = 3;

function collectTexts(node: OutlineNode): string[] {
  if (typeof node === 'string') return [node];
  const isField = /box$|^(radio|switch|slider|spinbutton|iframe)$/.test(node.role);
  return isField ? [] : [...(node.name ? [node.name] : []), ...(node.children?.flatMap(collectTexts) ?? [])];
}

/** Returns `text` up to the outline's first ellipsis or block separator, with at most 100 characters. */
function getTextPrefix(text: string): string {
  const [prefix = ''] = text.replace(/^…/, '').split(/…|\n| \| /);
  return (prefix.length > 100 ? prefix.slice(0, 100).replace(/\S*$/, '') : prefix).trim();
}

/** Records the steps of one call for test export. It requests locators from the page without awaiting them. */
export class StepRecorder {
  /** Details of the running step, which `recordStep` stores and resets. */
  stepDetails: Pick<RecordedStep, 'inputKind' | 'selectedLabels' | 'isSecret' | 'dialogMessage'> = {};
  private locatorPaths = new Map<string, Promise<LocatorPath | undefined>>();
  private readonly agent?: TabOwner;
  private url: string;
  private hasRecordedStep = false;

  constructor(private readonly context: TabCallContext) {
    this.agent = context.tab.agent;
    this.url = context.tab.url;
  }

  /** Call it before input is dispatched, so that the locator reflects the page before the step. */
  recordTarget(target: string, element: LocatedElement): void {
    this.locatorPaths.set(
      target,
      this.getLocatorPath(element).catch(() => undefined),
    );
  }

  recordPreparedTarget(
    target: string,
    { doc, locator, inputKind, descriptor }: ActionabilityResult & ElementHandle,
  ): void {
    const getPath = async (): Promise<LocatorPath | undefined> =>
      locator && [...(await this.getFramePath(doc)), locator];
    this.locatorPaths.set(
      target,
      getPath().catch(() => undefined),
    );
    this.stepDetails.inputKind = inputKind;
    this.stepDetails.isSecret = !!descriptor.secret;
  }

  recordStep(step: StepInput): void {
    const { stepDetails, locatorPaths } = this;
    [this.stepDetails, this.locatorPaths] = [{}, new Map()];
    const pendingPathEntries = [...locatorPaths].map(async ([target, pendingPath]) => {
      const path = await pendingPath;
      return path ? [[target, path] as const] : [];
    });
    this.addEvent(
      Promise.all(pendingPathEntries).then((pairs) => ({ step, ...stepDetails, locatorPaths: new Map(pairs.flat()) })),
    );
    this.hasRecordedStep = true;
    if (step.action === 'navigate') this.url = this.context.tab.url;
  }

  /** Call it after the page has settled following a step. */
  recordUrlChange(): void {
    const { url, isClosed } = this.context.tab;
    if (url !== this.url && !isClosed) this.addEvent({ url });
    this.url = url;
  }

  /**
   * Records text assertions for `changes`. If `changes` is undefined, as for a new page, asserts the page's heading.
   */
  recordAssertions(changes?: FrameResultTree<PageChanges>): void {
    if (!this.hasRecordedStep) return;
    const pendingAssertions = changes
      ? flattenFrameResults(changes).map((tree) => this.createTextAssertions(tree))
      : [this.createHeadingAssertions()];
    const assertions = Promise.all(pendingAssertions.map((documentAssertions) => documentAssertions.catch(() => [])));
    this.addEvent(
      assertions.then((assertionLists) => ({ assertions: assertionLists.flat().slice(0, maxAssertionCount) })),
    );
  }

  private addEvent(event: RecordedEvent | Promise<RecordedEvent>): void {
    if (!this.context.signal.aborted) this.context.recordings.addEvent(this.context.tab, event, this.url, this.agent);
  }

  private async getFramePath({ frameElement }: DocumentHandle): Promise<LocatorPath> {
    return frameElement ? this.getLocatorPath(frameElement) : [];
  }

  private async getLocatorPath({ doc, id, point }: LocatedElement): Promise<LocatorPath> {
    const [frames, locator] = await Promise.all([
      this.getFramePath(doc),
      this.context.callPageScript(doc, 'computeLocator', { id, point }),
    ]);
    return [...frames, locator];
  }

  private async createHeadingAssertions(): Promise<TextAssertion[]> {
    const { heading } = await this.context.callPageScript({}, 'checkTextsPresent', { texts: [] });
    return heading ? [{ frames: [], text: getTextPrefix(heading), isAbsent: false }] : [];
  }

  private async createTextAssertions({ doc, value }: FrameResultTree<PageChanges>): Promise<TextAssertion[]> {
    const selectCandidateTexts = (texts: string[]): string[] =>
      [...new Set(texts.map(getTextPrefix))].filter(Boolean).slice(0, maxCandidateTextCount);
    const addedTexts = selectCandidateTexts([...value.added, ...value.modified].flatMap(collectTexts));
    const removedTexts = selectCandidateTexts(value.removed.map(({ text }) => text));
    const texts = [...addedTexts, ...removedTexts];
    if (!texts.length) return [];
    // An outline also contains accessible names that are not rendered text, such as `aria-label` values.
    const [frames, { present }] = await Promise.all([
      this.getFramePath(doc),
      this.context.callPageScript(doc, 'checkTextsPresent', { texts }),
    ]);
    return texts
      .map((text, index) => ({ frames, text, isAbsent: index >= addedTexts.length }))
      .filter(({ isAbsent }, index) => present[index] !== isAbsent);
  }
}
