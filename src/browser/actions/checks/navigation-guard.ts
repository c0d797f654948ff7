import type { CdpEvent } from '../../../protocol/messages/companion.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { StepContext } from '../step-context.ts';
import { isConditionalWait } from '../step-input.ts';
import type { ActionStep } from '../steps/index.ts';

/** Stops a batch after an external navigation of its tab, because the remaining steps target the previous page. */
export class NavigationGuard {
  private step?: ActionStep;
  private acceptedNavigationCount: number;
  /** The page at the user's last input. Undefined if the agent has dispatched input since. */
  private pageAtUserInput?: { url: string; commitCount: number };
  private hasUserInputNavigated = false;
  private readonly stopListening: () => void;

  constructor(private readonly stepContext: StepContext) {
    const { tab } = stepContext.context;
    this.acceptedNavigationCount = tab.navigation.initiatorTracker.externalNavigationCount;
    this.stopListening = tab.events.on((event) => this.handleEvent(event));
  }

  get hasExternalNavigation(): boolean {
    const { externalNavigationCount } = this.stepContext.context.tab.navigation.initiatorTracker;
    return this.hasUserInputNavigated || externalNavigationCount > this.acceptedNavigationCount;
  }

  /** After an external navigation, throws `PAGE_CHANGED` immediately or from the next request of `step`. */
  beginStep(step: ActionStep): void {
    const failure = this.getInterruption();
    if (failure) throw failure;
    this.step = step;
    if (step.action === 'navigate') this.pageAtUserInput = undefined;
    if (step.action !== 'wait') this.stepContext.context.getInterruption = () => this.getInterruption();
  }

  endStep(): void {
    const { context } = this.stepContext;
    context.getInterruption = undefined;
    // A wait step with `url` names the expected page, so the navigation is accepted regardless of its initiator.
    if (this.step?.action === 'wait' && this.step.url)
      this.acceptedNavigationCount = context.tab.navigation.initiatorTracker.externalNavigationCount;
  }

  dispose(): void {
    this.stepContext.context.getInterruption = undefined;
    this.stopListening();
  }

  private handleEvent({ method, params }: CdpEvent): void {
    const { url, commitCount } = this.stepContext.context.tab.navigation;
    const previousPage = this.pageAtUserInput;
    if (previousPage && (previousPage.url !== url || previousPage.commitCount !== commitCount))
      this.hasUserInputNavigated = true;
    if (method === 'Lanyard.pageSignal' && params.signal.kind === 'activation')
      this.pageAtUserInput = this.isInputExpected() ? undefined : { url, commitCount };
  }

  /**
   * True during the agent's input, a handler that resumes after a dialog, or a wait for the user's input in a hand-off.
   */
  private isInputExpected(): boolean {
    const { step } = this;
    if (step && (isConditionalWait(step) || step.action === 'dialog')) return true;
    return this.stepContext.settleTracker.activityTracker.isAfterInput;
  }

  private getInterruption(): LanyardError | undefined {
    if (!this.hasExternalNavigation) return undefined;
    return new LanyardError('PAGE_CHANGED', 'Someone else navigated the tab.', {
      reason: 'externalNavigation',
      remedy: 'Check that this is the intended page before you continue.',
    });
  }
}
