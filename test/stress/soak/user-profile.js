import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { resolveWithFallback } from '../../../src/async/promises.ts';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';

/**
 * Chrome can lose a request that starts just as the first extension with request rules loads, as the companion does on
 * reload. That would freeze the work page, whose request is synchronous. This stub ad blocker stays loaded, so the
 * companion is never the first such extension.
 */
const blockerDirectory = createTempDirectory('blocker');
writeFileSync(
  join(blockerDirectory, 'manifest.json'),
  JSON.stringify({ manifest_version: 3, name: 'Blocker', version: '1', permissions: ['declarativeNetRequest'] }),
);

/** A Chrome profile of the user's. Its foreground tab has a partly filled form that no agent may change. */
export class UserProfile {
  constructor(name, { companion, serveFormPage, reportFailure }) {
    Object.assign(this, { name, companion, serveFormPage, reportFailure });
  }

  async launch() {
    this.chrome = await startChromium({
      companion: `${this.companion},${blockerDirectory}`,
      profile: this.chrome?.profileDirectory,
    });
  }

  /** Waits for a companion service worker whose target id differs from `previousTargetId`. */
  waitForWorker(previousTargetId) {
    return waitUntil(async () => {
      const { targetInfos } = await this.chrome.sendCommand('Target.getTargets');
      return targetInfos.find((target) => this.chrome.isWorker(target) && target.targetId !== previousTargetId);
    }, 60_000);
  }

  /** Waits for `chrome.tabs` first, because a service worker that has just started has no `chrome` APIs yet. */
  async evaluateInWorker(expression) {
    await waitUntil(() => resolveWithFallback(this.chrome.evaluateInWorker('!!chrome.tabs'), 5000, false), 60_000);
    return this.chrome.evaluateInWorker(expression);
  }

  async openUserForm() {
    this.formUrl = this.serveFormPage();
    await this.evaluateInWorker(`chrome.tabs.create({ url: '${this.formUrl}' })`);
    await waitUntil(async () => (await this.findTabsByUrl(this.formUrl))[0]?.status === 'complete', 60_000);
    await this.chrome.evaluateInPage(this.formUrl, `draft.value = 'half ' + Math.random()`);
    const { id } = await waitUntil(() =>
      this.evaluateInWorker(`chrome.storage.local.get('profile').then((stored) => stored.profile)`),
    );
    this.id ??= `profile-${id}`;
    this.initialFormState = await this.#readFormState();
  }

  async verifyFormUnchanged() {
    const formState = await this.#readFormState();
    if (!isDeepStrictEqual(formState, this.initialFormState))
      this.reportFailure(
        `The user's form in ${this.name} was ${JSON.stringify(this.initialFormState)}, and is ${JSON.stringify(formState)}.`,
      );
  }

  async findTabsByUrl(url) {
    return (await this.evaluateInWorker('chrome.tabs.query({})')).filter((tab) => tab.url === url);
  }

  /** Crashes the renderer of the page at `url` that has a debugger attached. */
  async crashAttachedTab(url) {
    const { targetInfos } = await this.chrome.sendCommand('Target.getTargets');
    const attachedTarget = targetInfos.find((target) => target.url === url && target.attached);
    // The agent may be closing the tab concurrently.
    if (attachedTarget) await this.chrome.crashTarget(attachedTarget.targetId).catch(() => {});
  }

  /** Returns the heap size in bytes, after garbage collection, of the first target that matches `predicate`. */
  measureHeapBytes(predicate) {
    return this.chrome.withTarget(predicate, async (send) => {
      await send('HeapProfiler.collectGarbage');
      const { usedSize, embedderHeapUsedSize = 0 } = await send('Runtime.getHeapUsage');
      return usedSize + embedderHeapUsedSize;
    });
  }

  /** Lists the tab groups, request rules and debugger attachments that remain in the browser. */
  listResidualState() {
    return this.evaluateInWorker(`(async () => {
      const describeAttachment = ({ id, url }) =>
        chrome.debugger.sendCommand({ tabId: id }, 'Page.getNavigationHistory').then(() => 'the debugger on ' + url, () => []);
      const groups = (await chrome.tabGroups.query({})).map(({ title }) => 'the group "' + title + '"');
      const rules = (await chrome.declarativeNetRequest.getSessionRules()).slice(0, 1).map(() => 'request rules');
      return [groups, rules, ...(await Promise.all((await chrome.tabs.query({})).map(describeAttachment)))].flat();
    })()`);
  }

  async #readFormState() {
    const [tab] = await this.findTabsByUrl(this.formUrl);
    if (!tab) return 'closed';
    const { id, active, groupId } = tab;
    return {
      id,
      active,
      groupId,
      ...(await this.chrome.evaluateInPage(this.formUrl, '({ draft: draft.value, events })')),
    };
  }
}
