import { inferContentType, type EmulationSettings, type RequestMock } from '../../protocol/messages/emulation.ts';
import { getSite } from '../../protocol/rules/urls.ts';
import {
  escapeRegexLiteral,
  formatOptionsArgument,
  ExpressionBuilder,
  toStringLiteral,
  type RedactFunction,
} from './expression-builder.ts';
import {
  type RecordedStep,
  maxRecordingEntryCount,
  type RecordingEntry,
  type AgentRecording,
} from './recording-store.ts';
import { StatementBuilder } from './statement-builder.ts';
import { helperSourcesByName } from './helper-sources.ts';

interface GeneratedPageState {
  variableName: string;
  emulation: EmulationSettings;
}

function findDialogStep(entry?: RecordingEntry): RecordedStep | undefined {
  return entry && 'step' in entry.event && entry.event.step.action === 'dialog' ? entry.event : undefined;
}

/** Returns the consecutive dialog steps that start at `startIndex`. */
function collectDialogSteps(entries: RecordingEntry[], startIndex: number): RecordedStep[] {
  const dialogSteps: RecordedStep[] = [];
  for (let index = startIndex; ; index++) {
    const dialogStep = findDialogStep(entries[index]);
    if (!dialogStep) return dialogSteps;
    dialogSteps.push(dialogStep);
  }
}

function inferResourceType(url: string): string {
  if (/\.m?js$/.test(url)) return 'script';
  return url.endsWith('.css') ? 'stylesheet' : '';
}

/** Builds the body of one test. Playwright must listen for a dialog or a popup before the step that opens it. */
class TestBodyBuilder {
  readonly lines: string[] = [];
  usesTouch = false;
  private readonly pages = new Map<string, GeneratedPageState>();
  /** The index in `lines` of the last step's first statement. */
  private lastStepLineIndex = 0;
  private dialogHandlerCount = 0;

  constructor(
    private readonly expressions: ExpressionBuilder,
    entries: RecordingEntry[],
  ) {
    const handledDialogSteps = new Set<RecordedStep>();
    for (const [index, entry] of entries.entries()) {
      const page = this.getOrCreatePage(entry);
      const firstDialogStep = findDialogStep(entry);
      if (!firstDialogStep) this.addEntry(page, entry);
      if (!firstDialogStep || handledDialogSteps.has(firstDialogStep)) continue;
      const dialogSteps = collectDialogSteps(entries, index);
      dialogSteps.forEach((recordedStep) => handledDialogSteps.add(recordedStep));
      this.addDialogHandler(page.variableName, dialogSteps);
    }
  }

  private addEntry(page: GeneratedPageState, { event }: RecordingEntry): void {
    const statements = new StatementBuilder(page.variableName, this.expressions);
    if ('url' in event) this.lines.push(...statements.buildUrlAssertion(event.url));
    if ('assertions' in event)
      this.lines.push(...event.assertions.flatMap((assertion) => statements.buildTextAssertion(assertion)));
    if ('emulation' in event) this.addEmulation(page, event.emulation);
    if (!('step' in event)) return;
    if (!/^(wait|extract)$/.test(event.step.action)) this.lastStepLineIndex = this.lines.length;
    this.usesTouch ||= event.step.action === 'tap';
    this.lines.push(...statements.buildStepStatements(event));
  }

  private getOrCreatePage({ tabId, openerId = '', previousUrl, event }: RecordingEntry): GeneratedPageState {
    const existingPage = this.pages.get(tabId);
    if (existingPage) return existingPage;
    const variableName = this.pages.size ? `page${this.pages.size + 1}` : 'page';
    const opener = this.pages.get(openerId);
    const isAbsoluteNavigation = 'step' in event && event.step.action === 'navigate' && event.step.url?.includes(':');
    if (opener) {
      this.lines.splice(this.lastStepLineIndex, 0, `const ${variableName}Opens = page.context().waitForEvent('page');`);
      this.lines.push(`const ${variableName} = await ${variableName}Opens;`);
    } else {
      if (this.pages.size) this.lines.push(`const ${variableName} = await page.context().newPage();`);
      this.lastStepLineIndex = this.lines.length;
      if (!isAbsoluteNavigation && getSite(previousUrl))
        this.lines.push(`await ${variableName}.goto(${this.expressions.buildStringExpression(previousUrl, 'url')});`);
    }
    const page = { variableName, emulation: {} };
    this.pages.set(tabId, page);
    return page;
  }

  private addDialogHandler(page: string, dialogSteps: RecordedStep[]): void {
    const name = `dialogs${++this.dialogHandlerCount > 1 ? this.dialogHandlerCount : ''}`;
    const answers = dialogSteps.map(({ step: { accept, text } }) =>
      accept && text !== undefined ? this.expressions.buildStringExpression(text, 'answer') : String(accept),
    );
    const messages = dialogSteps.map(({ dialogMessage = '' }) =>
      this.expressions.hasSecret(dialogMessage) ? 'expect.any(String)' : toStringLiteral(dialogMessage),
    );
    this.lines.splice(this.lastStepLineIndex, 0, `const ${name} = answerDialogs(${page}, [${answers.join(', ')}]);`);
    this.lines.push(`await expect.poll(() => ${name}).toEqual([${messages.join(', ')}]);`);
  }

  private addEmulation(page: GeneratedPageState, current: EmulationSettings): void {
    const { variableName, emulation: previous } = page;
    const { width = 1280, height = 720, device } = current.viewport ?? {};
    const isOffline = current.network === 'offline';
    const lines = [
      current.viewport !== previous.viewport &&
        `${variableName}.setViewportSize({ width: ${width}, height: ${height} })`,
      current.colorScheme !== previous.colorScheme &&
        `${variableName}.emulateMedia({ colorScheme: '${current.colorScheme ?? 'light'}' })`,
      isOffline !== (previous.network === 'offline') && `${variableName}.context().setOffline(${isOffline})`,
      current.mocks !== previous.mocks && previous.mocks && `${variableName}.unrouteAll()`,
      // Reversed, because Playwright matches the most recently registered route first.
      ...(current.mocks === previous.mocks
        ? []
        : (current.mocks ?? []).map((mock) => this.buildRouteCall(variableName, mock)).reverse()),
    ];
    this.lines.push(...lines.flatMap((line) => (line ? `await ${line};` : [])));
    this.usesTouch ||= !!device;
    page.emulation = current;
  }

  private buildRouteCall(page: string, { url, status, body }: RequestMock): string {
    const pattern = this.expressions.hasSecret(url)
      ? this.expressions.buildStringExpression(url, 'url')
      : `/${url.split('*').map(escapeRegexLiteral).join('.*')}/i`;
    const contentType = toStringLiteral(inferContentType(body, inferResourceType(url)));
    const routeAction = status
      ? `fulfill(${formatOptionsArgument({ status, contentType, body: this.expressions.buildStringExpression(body) })})`
      : 'abort()';
    return `${page}.route(${pattern}, (route) => route.${routeAction})`;
  }
}

/** Returns the source of a `@playwright/test` file that replays an agent's recording. */
export async function generatePlaywrightTest(
  { entries: pendingEntries, isTruncated }: AgentRecording,
  redact: RedactFunction,
): Promise<string> {
  const entries = await Promise.all(pendingEntries.map(async (entry) => ({ ...entry, event: await entry.event })));
  const expressions = new ExpressionBuilder(redact);
  const { lines, usesTouch } = new TestBodyBuilder(expressions, entries);
  if (expressions.needsOpenShadowRoots) lines.unshift('await page.context().addInitScript(openShadowRoots);');
  const urls = entries.flatMap(({ previousUrl, event }) =>
    'step' in event ? [event.step.url ?? '', previousUrl] : previousUrl,
  );
  const code = lines.join('\n').replace(/'(?:\\.|[^'\\\n])*'/g, '');
  const helperSources = Object.entries(helperSourcesByName).flatMap(([name, text]) =>
    new RegExp(`(?<![.\\w])${name}[()]`).test(code) ? text : [],
  );
  const types = ['Locator', 'Page'].filter((type) => helperSources.some((text) => text.includes(`: ${type}`)));
  const variables = [...expressions.variableNamesBySecret.values()];
  const sections = [
    `import { ${['expect', 'test', ...types.map((type) => `type ${type}`)].join(', ')} } from '@playwright/test';`,
    variables.length > 0 && `// Needs these environment variables: ${variables.join(', ')}`,
    isTruncated && `// The recording stopped at its limit of ${maxRecordingEntryCount} entries.`,
    usesTouch && 'test.use({ hasTouch: true });',
    [
      `test(${toStringLiteral(`steps on ${urls.map(getSite).find(Boolean) ?? 'a page'}`)}, async ({ page }) => {`,
      ...lines.map((line) => `  ${line}`),
      '});',
    ].join('\n'),
    ...helperSources,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
