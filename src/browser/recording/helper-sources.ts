/** Functions for operations that have no single Playwright call. An exported test includes only those that it calls. */
export const helperSourcesByName: Record<string, string> = {
  secret: `function secret(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(\`Set the environment variable \${name}.\`);
  return value;
}`,
  unknownElement: `function unknownElement(target: string): Locator {
  throw new Error(\`The page changed before a locator for \${target} was known. Write one here.\`);
}`,
  answerDialogs: `/** Answers the next dialogs in turn. Their messages arrive in the list that it gives. */
function answerDialogs(page: Page, answers: (boolean | string)[]): string[] {
  const messages: string[] = [];
  page.on('dialog', function answer(dialog) {
    const reply = answers[messages.push(dialog.message()) - 1];
    if (messages.length === answers.length) page.off('dialog', answer);
    return reply === false ? dialog.dismiss() : dialog.accept(reply === true ? dialog.defaultValue() : reply);
  });
  return messages;
}`,
  chooseFiles: `async function chooseFiles(button: Locator, files: string[]): Promise<void> {
  const [chooser] = await Promise.all([button.page().waitForEvent('filechooser'), button.click()]);
  await chooser.setFiles(files);
}`,
  chooseOption: `async function chooseOption(control: Locator, name: string): Promise<void> {
  const root = control.locator('xpath=ancestor-or-self::*[last()]');
  const roles = ['menuitem', 'menuitemradio', 'menuitemcheckbox', 'radio', 'treeitem'] as const;
  const named = { name, exact: true };
  const option = roles.reduce((all, role) => all.or(root.getByRole(role, named)), root.getByRole('option', named));
  if (!(await option.first().isVisible())) {
    await control.click({ force: true });
    if (await control.evaluate((element) => element.matches('input:read-write'))) await control.fill(name);
  }
  await option.first().click();
}`,
  slide: `async function slide(slider: Locator, value: string): Promise<void> {
  const distance = async () => Number(value) - Number(await slider.getAttribute('aria-valuenow'));
  while (await distance()) await slider.press((await distance()) > 0 ? 'ArrowUp' : 'ArrowDown');
}`,
  selectText: `async function selectText(holder: Locator, text: string): Promise<void> {
  await holder.evaluate((element, wanted) => {
    (element as HTMLElement).focus();
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      const start = element.value.indexOf(wanted);
      return element.setSelectionRange(start, start + wanted.length);
    }
    getSelection()?.collapse(element, 0);
    (window as unknown as { find(text: string, matchCase: boolean): void }).find(wanted, true);
  }, text);
}`,
  moveBy: `async function moveBy(start: Locator, dx: number, dy: number, from?: { x: number; y: number }): Promise<void> {
  const { x, y, width, height } = (await start.boundingBox())!;
  await start.page().mouse.move(x + (from?.x ?? width / 2) + dx, y + (from?.y ?? height / 2) + dy, { steps: 5 });
}`,
  showsText: `async function showsText(page: Page, text: string): Promise<boolean> {
  const counts = page.frames().map((frame) => frame.getByText(text).filter({ visible: true }).count().catch(() => 0));
  return (await Promise.all(counts)).some(Boolean);
}`,
  openShadowRoots: `/** Playwright cannot look into a closed shadow root. */
function openShadowRoots(): void {
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (init) {
    return attachShadow.call(this, { ...init, mode: 'open' });
  };
}`,
};
