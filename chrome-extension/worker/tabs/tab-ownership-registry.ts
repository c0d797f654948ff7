import { ignoreError, SerialQueue } from '../../../src/async/promises.ts';
import { TypedEmitter } from '../../../src/async/emitter.ts';
import type { EmulationSettings } from '../../../src/protocol/messages/emulation.ts';
import { LanyardError, getErrorMessage, hasErrorCode } from '../../../src/protocol/rpc/errors.ts';
import { parseUrl } from '../../../src/protocol/rules/urls.ts';
import { getHookEventName } from '../../../src/protocol/messages/hook.ts';
import { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import type { TabGroupManager } from './tab-group-manager.ts';
import type { WindowConnection } from '../connection/window-connection.ts';
import type { WindowConnector } from '../connection/window-connector.ts';
import { callPageScriptInAllFrames, injectPageScript } from '../cdp/page-script-client.ts';
import type { CapturedPdf } from '../capture/pdf-capture.ts';
import type { EmulatedTab } from './emulation-rules.ts';
import { installRequestRules } from './request-rules.ts';
import { restoreDiscardedTab, createTabGoneError, getTabUrl } from './chrome-tabs.ts';

/** The fields of `TabOwnership` that are stored in `chrome.storage.session` and survive a service worker restart. */
interface PersistedTabOwnership {
  tabId: number;
  /** The id of the VS Code window. */
  owner: string;
  /** Whether an agent opened the tab. */
  opened: boolean;
  /** The tab was activated, handed off or edited, so it may contain the user's work and is not closed automatically. */
  keep: boolean;
}

export interface TabOwnership extends PersistedTabOwnership {
  attachment?: DebuggerAttachment;
  /** Serializes attach and detach operations. */
  attachQueue: SerialQueue;
  lastInputAt: number;
  /** Kept across a forced detach, and inherited by popups. */
  emulation?: EmulationSettings;
  pdf?: CapturedPdf;
  /** Resolves when a popup is attached and shows its emulated response. The host attaches only then. */
  popupSetup?: Promise<void>;
}

/** Chrome rejects even `debugger.detach` while another extension's frame is in the page. */
async function forceDetach(attachment: DebuggerAttachment): Promise<void> {
  if (attachment.isBlockedByExtensionFrame) await callPageScriptInAllFrames(attachment.tabId, 'removeExtensionFrames');
  await attachment.detach();
}

function describeEmulatedTab({ tabId, emulation, attachment }: TabOwnership): EmulatedTab | undefined {
  const { mocks = [], mockSites, network } = emulation ?? {};
  const isOffline = network === 'offline';
  if (!mocks.length && !isOffline) return undefined;
  return {
    tabId,
    hostname: parseUrl(attachment?.frames.get()?.url ?? '')?.hostname,
    mockUrlPatterns: mocks.map(({ url }) => url),
    mockSites,
    isOffline,
    isActive: !!attachment?.hasEmulation && !attachment.isEnded,
  };
}

/** Records which VS Code window owns each tab. This is in the companion because only it is connected to all windows. */
export class TabOwnershipRegistry {
  readonly onAttachmentCreated = new TypedEmitter<DebuggerAttachment>();
  private readonly ownerships = new Map<number, TabOwnership>();
  private readonly requestRuleQueue = new SerialQueue();
  private installedRulesKey = '';
  private hookSource = '';

  constructor(
    private readonly connector: WindowConnector,
    private readonly groups: TabGroupManager,
  ) {}

  /** Restores ownerships after a service worker restart, and removes leftover attachments, groups and request rules. */
  async restoreState(): Promise<void> {
    const { holds: persistedOwnerships = [] } = await chrome.storage.session.get<{ holds?: PersistedTabOwnership[] }>(
      'holds',
    );
    for (const persistedOwnership of persistedOwnerships)
      this.ownerships.set(persistedOwnership.tabId, {
        ...persistedOwnership,
        attachQueue: new SerialQueue(),
        lastInputAt: 0,
      });
    this.hookSource = await (await fetch('hook.js')).text();
    await Promise.all([
      ...persistedOwnerships.map(({ tabId }) => chrome.debugger.detach({ tabId }).catch(ignoreError)),
      this.groups.reconcileGroups(),
      this.syncRequestRules(),
    ]);
  }

  get(tabId: number): TabOwnership | undefined {
    return this.ownerships.get(tabId);
  }

  getAll(): TabOwnership[] {
    return [...this.ownerships.values()];
  }

  getOwnedTabs(windowId: string): TabOwnership[] {
    return this.getAll().filter((ownership) => ownership.owner === windowId);
  }

  /** Returns the connection of the window that owns `tabId`, if that window has an active lease. */
  findOwnerConnection(tabId: number): WindowConnection | undefined {
    const connection = this.connector.findByWindowId(this.ownerships.get(tabId)?.owner ?? '-');
    return connection?.hasActiveLease ? connection : undefined;
  }

  acquireTab(connection: WindowConnection, tabId: number, isOpenedByAgent: boolean): TabOwnership {
    const ownerConnection = this.findOwnerConnection(tabId);
    if (ownerConnection && ownerConnection.state.id !== connection.state.id) {
      throw new LanyardError('TAB_BUSY', `The VS Code window '${ownerConnection.state.name}' holds this tab.`, {
        remedy: 'Use another tab.',
      });
    }
    const previousOwnership = this.ownerships.get(tabId);
    if (previousOwnership?.owner === connection.state.id) return previousOwnership;
    const ownership = {
      tabId,
      owner: connection.state.id,
      opened: isOpenedByAgent,
      keep: false,
      attachQueue: previousOwnership?.attachQueue ?? new SerialQueue(),
      lastInputAt: 0,
    };
    this.ownerships.set(tabId, ownership);
    this.persistState();
    return ownership;
  }

  setKeepOpen(tabId: number, shouldKeepOpen = true): void {
    const ownership = this.ownerships.get(tabId);
    if (!ownership) return;
    ownership.keep = shouldKeepOpen;
    this.persistState();
  }

  /** Returns the tab's live attachment. If there is none, attaches the debugger, wakes the tab and groups it. */
  ensureAttached(connection: WindowConnection, ownership: TabOwnership): Promise<DebuggerAttachment> {
    return ownership.attachQueue.run(async () => {
      if (ownership.attachment && !ownership.attachment.isEnded) return ownership.attachment;
      connection.requireGrant();
      if (this.ownerships.get(ownership.tabId) !== ownership)
        throw new LanyardError('TAB_GONE', 'The tab was closed or released.');
      if (ownership.attachment?.isBlockedByExtensionFrame)
        connection.sendNotification('onDebuggerDetached', { tabId: ownership.tabId });
      if (ownership.attachment) await forceDetach(ownership.attachment);
      const attachment = await this.createAttachment(ownership, connection).catch(async (error: unknown) => {
        // Another extension's frame, such as a password manager's menu, prevents the debugger from attaching.
        const isBlockedByFrame = getErrorMessage(error).includes('different extension');
        if (!isBlockedByFrame && !hasErrorCode(error, 'PAGE_CHANGED')) throw error;
        await callPageScriptInAllFrames(ownership.tabId, 'removeExtensionFrames');
        await ownership.attachment?.detach();
        return this.createAttachment(ownership, connection);
      });
      injectPageScript(ownership.tabId).catch(ignoreError);
      if (connection.state.groupTabs) void this.groups.addTab(ownership.tabId);
      await this.syncRequestRules();
      return attachment;
    });
  }

  /** Detaches the debugger and ungroups the tab. The window keeps its ownership. */
  detachDebugger(ownership: TabOwnership): Promise<void> {
    return ownership.attachQueue.run(async () => {
      const { attachment, tabId } = ownership;
      if (!attachment) return;
      ownership.attachment = ownership.emulation = undefined;
      // Checked before the detach, while the tab cannot freeze. A tab that does not respond is assumed to have edits.
      const isBlank = attachment.frames.get()?.url === 'about:blank' || attachment.frames.get()?.hasLoadFailed;
      const isCloseCandidate = ownership.opened && !ownership.keep && !isBlank;
      const editResults = isCloseCandidate ? await callPageScriptInAllFrames(tabId, 'hasUserEdits') : [];
      if (!editResults || editResults.includes(true)) this.setKeepOpen(tabId);
      // After the detach, the host can no longer end an action that it has begun.
      if (attachment.hasOpenAction) callPageScriptInAllFrames(tabId, 'cancelAction').catch(ignoreError);
      await Promise.all([forceDetach(attachment), this.groups.removeTab(tabId), this.syncRequestRules()]);
    });
  }

  ungroupTab(tabId: number): Promise<void> {
    return this.groups.removeTab(tabId);
  }

  async releaseTab(ownership: TabOwnership): Promise<void> {
    await this.detachDebugger(ownership);
    if (this.ownerships.get(ownership.tabId) === ownership) this.removeTab(ownership.tabId);
  }

  /**
   * Detaches the debugger from the tabs of `windowId`. With `shouldCloseOpenedTabs`, also releases them and closes
   * those that an agent opened and that are not marked `keep`.
   */
  async endWindowOwnership(windowId: string, shouldCloseOpenedTabs: boolean): Promise<void> {
    await Promise.all(
      this.getOwnedTabs(windowId).map(async (ownership) => {
        ownership.pdf = undefined;
        if (!shouldCloseOpenedTabs) return this.detachDebugger(ownership);
        await this.releaseTab(ownership);
        if (ownership.opened && !ownership.keep) await chrome.tabs.remove(ownership.tabId).catch(ignoreError);
      }),
    );
  }

  removeTab(tabId: number): void {
    this.ownerships.get(tabId)?.attachment?.markEnded();
    this.groups.clearTabState(tabId);
    if (this.ownerships.delete(tabId)) this.persistState();
  }

  /** Updates the `declarativeNetRequest` rules to match the attached tabs. `shouldForce` reinstalls unchanged rules. */
  syncRequestRules(shouldForce = false): Promise<void> {
    return this.requestRuleQueue.run(async () => {
      const ruleScopes = this.connector.getAll().flatMap(({ state: { id, grant } }) => {
        const attachments = this.getOwnedTabs(id).flatMap(({ attachment }) => attachment ?? []);
        if (!grant || !attachments.length) return [];
        const hostnames = attachments.flatMap(({ frames }) =>
          frames.getAll().map(({ url }) => parseUrl(url)?.hostname || []),
        );
        const rules = { ...grant.rules, ports: [...new Set([...grant.rules.ports, ...this.connector.ports])] };
        const emulatedTabs = this.getOwnedTabs(id).flatMap((ownership) => describeEmulatedTab(ownership) ?? []);
        return {
          rules,
          tabIds: attachments.map(({ tabId }) => tabId),
          hosts: [...new Set(hostnames.flat())].sort(),
          emulatedTabs,
        };
      });
      const rulesKey = JSON.stringify(ruleScopes);
      if (rulesKey === this.installedRulesKey && !(shouldForce && ruleScopes.length)) return;
      await installRequestRules(ruleScopes);
      this.installedRulesKey = rulesKey;
    });
  }

  private async createAttachment(
    ownership: TabOwnership,
    { isIsolated }: WindowConnection,
  ): Promise<DebuggerAttachment> {
    const tab = await chrome.tabs.get(ownership.tabId).catch(ignoreError);
    if (!tab) throw createTabGoneError();
    // A tab with zero width was discarded and then reloaded by something other than the companion.
    if (tab.discarded || (tab.width === 0 && !ownership.opened)) await restoreDiscardedTab(tab);
    const singlePageScript = isIsolated
      ? `dispatchEvent(new Event('${getHookEventName('enable-single-tab')}'));\n`
      : '';
    const attachment = new DebuggerAttachment(
      ownership.tabId,
      `${this.hookSource}${singlePageScript}//# sourceURL=lanyard-hook`,
    );
    ownership.attachment = attachment;
    attachment.onRequestStalled.on(() => {
      const detachIfCurrent = async (): Promise<void> => {
        if (ownership.attachment === attachment) await forceDetach(attachment);
      };
      ownership.attachQueue.run(detachIfCurrent).catch(ignoreError);
    });
    this.onAttachmentCreated.emit(attachment);
    try {
      // A blank tab cannot be unresponsive, but its process starts slowly under high system load.
      await attachment.attach(getTabUrl(tab) === 'about:blank' ? 15_000 : 5000);
      return attachment;
    } catch (error) {
      attachment.markEnded();
      throw error;
    }
  }

  private persistState(): void {
    const persistedOwnerships: PersistedTabOwnership[] = this.getAll().map(({ tabId, owner, opened, keep }) => ({
      tabId,
      owner,
      opened,
      keep,
    }));
    void chrome.storage.session.set({ holds: persistedOwnerships });
  }
}
