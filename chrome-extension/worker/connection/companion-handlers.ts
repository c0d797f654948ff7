import type { CompanionApi, FrameAddress, AttachResult } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import { LanyardError, snapshotRemedy } from '../../../src/protocol/rpc/errors.ts';
import { getLeaseViolation, assertOperationAllowed, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import { inputMethods, type PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcHandlers } from '../../../src/protocol/rpc/rpc-connection.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import { validateCommand } from '../cdp/command-policy.ts';
import type { CredentialManager } from '../credentials/credential-manager.ts';
import type { CdpFrame } from '../cdp/frame-tree.ts';
import type { TabOwnership, TabOwnershipRegistry } from '../tabs/tab-ownership-registry.ts';
import type { CompanionLeaseManager } from './companion-lease-manager.ts';
import type { WindowConnection } from './window-connection.ts';
import { sendPageRequest, resolveElementId, loadAxe, resolveCdpNode } from '../cdp/page-script-client.ts';
import { captureScreenshot } from '../capture/screenshot.ts';
import { createRelayHandlers } from '../relay/relay-handlers.ts';
import type { CdpRouter } from '../cdp/cdp-router.ts';
import { readCookieSecrets, scanFramesForSecrets } from '../credentials/secret-scan.ts';
import { fetchSourceMap } from '../capture/source-map.ts';
import { isTabClaimable, listTabs, openTab, activateTab, createTabGoneError } from '../tabs/chrome-tabs.ts';
import { listStoredOrigins } from '../credentials/vault.ts';

/** CDP methods that cannot make the page print. The host sends some of them after an action has ended. */
const passiveCommandPattern = /^(Network\.|Page\.setInterceptFileChooserDialog$|Input\.setInterceptDrags$)/;
/** The page methods that send `end-action` to the hook, which then attributes input to the user until the next mark. */
const actionEndingMethods: (keyof PageApi)[] = ['getOutline', 'finishAction', 'cancelAction'];

export interface WorkerDependencies {
  ownerships: TabOwnershipRegistry;
  leases: CompanionLeaseManager;
  credentials: CredentialManager;
  cdpRouter: CdpRouter;
  getBridgePorts(): number[];
}

/** Creates the RPC handlers for one window. Each checks the companion's own copy of that window's lease. */
export function createCompanionHandlers(
  connection: WindowConnection,
  dependencies: WorkerDependencies,
): RpcHandlers<CompanionApi> {
  const { ownerships, leases, credentials } = dependencies;

  function requireOwnership(tabId: number): TabOwnership {
    connection.requireGrant();
    const ownership = ownerships.get(tabId);
    if (ownership?.owner !== connection.state.id) throw createTabGoneError();
    return ownership;
  }

  /** Returns the grant, with the bridge ports of windows opened since it was issued added to its blocked ports. */
  function requireCurrentGrant(): LeaseGrant {
    const grant = connection.requireGrant();
    return { ...grant, rules: { ...grant.rules, ports: [...grant.rules.ports, ...dependencies.getBridgePorts()] } };
  }

  function assertCanAct(origin?: string): void {
    const grant = connection.requireGrant();
    assertOperationAllowed(grant, 'act');
    const violation = origin && getLeaseViolation(origin, grant);
    if (violation) throw violation;
  }

  function getFrameViolation({ frames }: DebuggerAttachment, frame: CdpFrame): LanyardError | undefined {
    return (
      getLeaseViolation(frames.getEffectiveUrl(frames.get() ?? frame), connection.requireGrant()) ??
      getLeaseViolation(frames.getEffectiveUrl(frame), connection.requireGrant())
    );
  }

  async function resolveFrame(
    { tabId, frameId }: FrameAddress,
    skipLeaseCheck = false,
  ): Promise<{ attachment: DebuggerAttachment; frame: CdpFrame }> {
    const attachment = await ownerships.ensureAttached(connection, requireOwnership(tabId));
    // Chrome reports an out-of-process frame shortly after its owner element appears.
    await attachment.events.waitUntil(() => attachment.frames.get(frameId) ?? attachment.isEnded, 200);
    const frame = attachment.frames.get(frameId);
    if (!frame)
      throw new LanyardError('PAGE_CHANGED', 'The frame was removed from the page.', {
        reason: 'documentReplaced',
        remedy: snapshotRemedy,
      });
    const violation = skipLeaseCheck ? undefined : getFrameViolation(attachment, frame);
    if (violation) throw violation;
    return { attachment, frame };
  }

  function getReadableFrames(attachment: DebuggerAttachment): CdpFrame[] {
    return attachment.frames.getAll().filter((frame) => !getFrameViolation(attachment, frame));
  }

  async function attachTab({
    tabId,
    targetId,
    isOpenedByAgent,
  }: {
    tabId: number;
    targetId?: string;
    isOpenedByAgent: boolean;
  }): Promise<AttachResult> {
    await ownerships.get(tabId)?.popupSetup;
    const grant = connection.requireGrant();
    const tab = await chrome.tabs.get(tabId).catch(ignoreError);
    if (!tab) throw createTabGoneError();
    if (targetId) {
      const targets = await chrome.debugger.getTargets();
      if (!targets.some((target) => target.id === targetId && target.tabId === tabId)) throw createTabGoneError();
    }
    const isAlreadyOwned = ownerships.get(tabId)?.owner === connection.state.id;
    if (!isAlreadyOwned && !targetId && !isTabClaimable(tab, grant)) throw createTabGoneError();
    const ownership = ownerships.acquireTab(connection, tabId, isOpenedByAgent);
    // Without an ownership record, as after a companion restart, the tab may contain the user's edits.
    if (!isAlreadyOwned) ownerships.setKeepOpen(tabId);
    const previousAttachment = ownership.attachment;
    const attachment = await ownerships.ensureAttached(connection, ownership).catch(async (error: unknown) => {
      if (!isAlreadyOwned) await ownerships.releaseTab(ownership);
      throw error;
    });
    const { mainFrameId } = attachment.frames;
    return {
      targetId: mainFrameId,
      mainFrameId,
      url: attachment.frames.get()?.url ?? '',
      isNewAttachment: attachment !== previousAttachment,
    };
  }

  return {
    ...createRelayHandlers(connection, dependencies, requireOwnership, requireCurrentGrant),
    configureWindow: (state) => leases.configureWindow(connection, state),
    endLease: ({ shouldCloseOpenedTabs }) => leases.endLease(connection, shouldCloseOpenedTabs),
    listTabs: ({ shouldIncludeIcons = false }) => listTabs(connection, ownerships, shouldIncludeIcons),
    attachTab,
    async openTab() {
      connection.requireGrant();
      const tabId = await openTab();
      ownerships.acquireTab(connection, tabId, true);
      if (!connection.hasActiveLease) await ownerships.endWindowOwnership(connection.state.id, true);
      return { tabId };
    },
    detachTab: ({ tabId }) => ownerships.detachDebugger(requireOwnership(tabId)),
    releaseTab: ({ tabId }) => ownerships.releaseTab(requireOwnership(tabId)),
    keepTabOpen: ({ tabId }) => ownerships.setKeepOpen(requireOwnership(tabId).tabId),
    async closeTab({ tabId, isUnresponsive }) {
      const ownership = requireOwnership(tabId);
      if (!ownership.opened) assertCanAct();
      ownerships.setKeepOpen(tabId);
      // `Target.closeTarget` skips the `beforeunload` dialog, which would otherwise stay open unattended.
      const attachment = isUnresponsive
        ? undefined
        : await ownerships.ensureAttached(connection, ownership).catch(ignoreError);
      await ownerships.ungroupTab(tabId);
      const closePromise = attachment?.send('Target.closeTarget', { targetId: attachment.frames.mainFrameId });
      await (closePromise ?? Promise.reject(createTabGoneError())).catch(() =>
        chrome.tabs.remove(tabId).catch(ignoreError),
      );
    },
    async activateTab({ tabId, shouldFocusWindow }) {
      const grant = connection.requireGrant();
      if (!isTabClaimable(await chrome.tabs.get(tabId), grant)) requireOwnership(tabId);
      await activateTab(tabId, shouldFocusWindow);
    },

    async sendCdpCommand({ sessionId, method, params = {}, ...address }) {
      const ownership = requireOwnership(address.tabId);
      const command = { method, params: params as Record<string, unknown> };
      const { isLeavingPage, canRunScript } = validateCommand(
        method,
        command.params,
        requireCurrentGrant(),
        ownership.opened,
      );
      const frameId = sessionId
        ? (ownership.attachment?.frames.rootFrameIdsBySession.get(sessionId) ?? '-')
        : address.frameId;
      const { attachment, frame } = await resolveFrame({ tabId: ownership.tabId, frameId }, isLeavingPage);
      attachment.requests.validateBodyAccess(command, connection.requireGrant());
      if (canRunScript) credentials.markScripted(ownership.tabId);
      ownership.lastInputAt = Date.now();
      if (!passiveCommandPattern.test(method)) attachment.agentActivity.markAllSessions();
      return dependencies.cdpRouter.sendToolCommand(attachment, command, frame.sessionId);
    },
    async callPageScript({ tabId, frameId, ...request }) {
      if (request.method in inputMethods) assertCanAct();
      const { attachment, frame } = await resolveFrame({ tabId, frameId });
      if (request.method in inputMethods) attachment.agentActivity.markAllSessions();
      if (actionEndingMethods.includes(request.method)) attachment.agentActivity.resetThrottle();
      dependencies.cdpRouter.resetPageScale(attachment);
      if (request.method === 'auditAccessibility') await loadAxe(attachment, frame);
      const isSessionRoot =
        !frame.parentId || attachment.frames.rootFrameIdsBySession.get(frame.sessionId ?? '') === frame.id;
      return { ...(await sendPageRequest(attachment, frame, request)), frameId: frame.id, isSessionRoot };
    },
    async resolveCdpNode({ id, ...address }) {
      const { attachment, frame } = await resolveFrame(address);
      return resolveCdpNode(attachment, frame, id);
    },
    async resolveElementId({ backendNodeId, ...address }) {
      const { attachment, frame } = await resolveFrame(address);
      return resolveElementId(attachment, frame, backendNodeId);
    },
    async getMainWorld(address) {
      const { attachment, frame } = await resolveFrame(address);
      if (!frame.mainWorld)
        throw new LanyardError('PAGE_CHANGED', 'The page has no execution context yet.', {
          reason: 'documentReplaced',
          remedy: 'Try again.',
        });
      return {
        contextId: frame.mainWorld.id,
        uniqueId: frame.mainWorld.uniqueId,
        url: attachment.frames.getEffectiveUrl(frame),
      };
    },
    async collectSecrets({ tabId }, signal) {
      const { attachment } = await resolveFrame({ tabId }, true);
      const frames = getReadableFrames(attachment);
      const [cookies, { title }] = await Promise.all([
        readCookieSecrets(attachment, frames),
        scanFramesForSecrets(attachment, frames),
      ]);
      // The host discards the reply to a cancelled call.
      signal.throwIfAborted();
      const secrets = [...cookies, ...attachment.secrets.values()];
      attachment.secrets.clear();
      return { secrets, title };
    },
    async findUnscannedSessions({ tabId }) {
      const { attachment } = await resolveFrame({ tabId }, true);
      return (await scanFramesForSecrets(attachment, getReadableFrames(attachment))).unscannedSessionIds;
    },
    captureScreenshot: async ({ tabId, spec }) => captureScreenshot((await resolveFrame({ tabId })).attachment, spec),
    async setScreencast({ tabId, size }) {
      const { attachment } = await resolveFrame({ tabId }, !size);
      // Chrome allows one screencast per tab, so the live view replaces the one that `keepAwake` started.
      attachment.send('Page.stopScreencast').catch(ignoreError);
      await (size
        ? attachment.send('Page.startScreencast', {
            format: 'jpeg',
            quality: 70,
            maxWidth: size.width,
            maxHeight: size.height,
            maxFramesInFlight: 1,
            sendLastFrame: true,
          })
        : attachment.keepAwake());
    },
    ackScreencastFrame: ({ tabId, sessionId }) => requireOwnership(tabId).attachment?.ackScreencastFrame(sessionId),
    async getLoadedPdf({ tabId }) {
      const { frame } = await resolveFrame({ tabId });
      const { pdf } = requireOwnership(tabId);
      return pdf && pdf.loaderId === frame.loaderId ? pdf.base64 : null;
    },
    async probeReloadMethod({ tabId }) {
      validateCommand('Page.reload', {}, requireCurrentGrant(), requireOwnership(tabId).opened);
      return dependencies.cdpRouter.probeReloadMethod((await resolveFrame({ tabId }, true)).attachment);
    },
    async fetchSourceMap({ tabId, script }, signal) {
      const { attachment, frame } = await resolveFrame({ tabId });
      return fetchSourceMap(
        attachment,
        script,
        attachment.frames.getEffectiveUrl(frame),
        requireCurrentGrant(),
        signal,
      );
    },
    async setEmulation({ tabId, emulation }) {
      assertCanAct();
      const { attachment } = await resolveFrame({ tabId }, true);
      if (emulation.mocks?.length) credentials.markScripted(tabId);
      requireOwnership(tabId).emulation = emulation;
      await dependencies.cdpRouter.applyEmulation(attachment, emulation);
    },

    async hasCredentials({ origin }) {
      return !getLeaseViolation(origin, connection.requireGrant()) && (await listStoredOrigins()).includes(origin);
    },
    storeCredentials({ origin }, signal) {
      assertCanAct(origin);
      return credentials.promptForLogin(origin, signal);
    },
    async listFillableOrigins({ tabId }) {
      const [{ attachment }, originsWithLogin] = await Promise.all([resolveFrame({ tabId }), listStoredOrigins()]);
      return [...new Set(getReadableFrames(attachment).map(({ mainWorld }) => mainWorld?.origin ?? ''))].filter(
        (origin) => originsWithLogin.includes(origin),
      );
    },
    async fillCredentials({ tabId, origin }) {
      assertCanAct(origin);
      const { attachment } = await resolveFrame({ tabId });
      return credentials.fillLogin(attachment, getReadableFrames(attachment), origin);
    },
    clearSiteData({ origin }) {
      assertCanAct(origin);
      const dataTypes = {
        cookies: true,
        localStorage: true,
        indexedDB: true,
        cacheStorage: true,
        serviceWorkers: true,
        fileSystems: true,
      };
      return chrome.browsingData.remove({ origins: [origin] }, dataTypes);
    },
  };
}
