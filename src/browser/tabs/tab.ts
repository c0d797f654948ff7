import type { Protocol } from 'devtools-protocol';
import type { Profile } from '../../bridge/profile-registry.ts';
import type { CdpEvent, DownloadInfo, TabInfo } from '../../protocol/messages/companion.ts';
import { ignoreError, SerialQueue } from '../../async/promises.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import type { EmulationSettings } from '../../protocol/messages/emulation.ts';
import { LanyardError, hasErrorCode } from '../../protocol/rpc/errors.ts';
import { ChromeDialogTracker } from '../dialogs/chrome-dialog-tracker.ts';
import { ConsoleLog } from '../logs/console-log.ts';
import { DownloadRequestTracker, type OverdueDownloads } from './download-request-tracker.ts';
import { NavigationState } from '../navigation/navigation-state.ts';
import { NetworkLog } from '../logs/network-log.ts';
import type { TabOwner } from './tab-owner.ts';
import { UnreportedEventQueue } from './unreported-event-queue.ts';
import type { DocumentHandle, RefRegistry } from '../reading/targets/ref-registry.ts';

export interface InterruptedObservation {
  actionId: string;
  observedDocs: DocumentHandle[];
  initialCommitCount: number;
}

/** Written only by `TabRegistry`. */
export interface TabAssignmentState {
  agent?: TabOwner;
  /** Whether an agent opened the tab, as opposed to the user. */
  isOpenedByAgent: boolean;
  /** Whether this is the dashboard's embedded page, which belongs to the user even while it is assigned to an agent. */
  isEmbedded: boolean;
  /** Set by Release in the dashboard. The next claim requires the user's consent. */
  isReleasedByUser: boolean;
}

/** The state of one Chrome tab. Tool calls access it through a `TabCallContext`. */
export class Tab {
  readonly events = new TypedEmitter<CdpEvent>();
  /** Emits after any change to the tab's state. */
  readonly changes = new TypedEmitter();
  /** Emits after each debugger attachment. CDP state from the previous attachment is lost. */
  readonly attached = new TypedEmitter();
  /** Emits when the tab is unassigned from its agent. */
  readonly released = new TypedEmitter();
  readonly queue = new SerialQueue();
  readonly navigation = new NavigationState(() => this.changes.emit());
  readonly consoleLog = new ConsoleLog();
  readonly networkLog = new NetworkLog();
  readonly unreportedEvents = new UnreportedEventQueue();
  readonly chromeDialogs = new ChromeDialogTracker();
  readonly downloadRequests = new DownloadRequestTracker((overdue) => this.reportOverdueDownloads(overdue));

  #chromeTabId: number;
  #title = '';
  #opener?: Tab;
  #latestPopup?: Tab;
  #popupUrl?: string;
  #popupCount = 0;
  #dialog?: Protocol.Page.JavascriptDialogOpeningEvent;
  #emulation?: EmulationSettings;
  #isCrashed = false;
  #isClosed = false;
  #isAttached = false;
  #lastUsedAt = Date.now();
  #loggingStartedAt?: number;
  #isListingErased = false;
  /** Serializes attaching and releasing, so that a late `attachTab` response cannot mark a released tab as attached. */
  private readonly attachmentQueue = new SerialQueue();
  /** The time of an agent's last copy or cut in this tab, which replaced the user's clipboard content. */
  private copiedAt = 0;
  /** The observation that a JavaScript dialog interrupted. The call that handles the dialog resumes it. */
  private interruptedObservation?: InterruptedObservation;
  private debuggerConsumerCount = 0;
  /** The companion epoch in which `chromeTabId` was last verified to identify this tab. */
  private epoch: string;
  private targetId?: string;
  private attachedAt = 0;

  constructor(
    readonly id: string,
    readonly profile: Profile,
    chromeTabId: number,
    readonly refs: RefRegistry,
    private readonly assignment: Readonly<TabAssignmentState>,
  ) {
    this.#chromeTabId = chromeTabId;
    this.epoch = profile.companionInfo.epoch;
    this.released.on(() => this.endEmulation());
    this.consoleLog.errorLogged.on(
      (entry) => entry.timestamp >= this.attachedAt && this.unreportedEvents.addConsoleError(entry),
    );
    this.networkLog.requestFailed.on(
      (request) => !request.url.endsWith('/favicon.ico') && this.unreportedEvents.addFailedRequest(request),
    );
  }

  get agent(): TabOwner | undefined {
    return this.assignment.agent;
  }

  get isOpenedByAgent(): boolean {
    return this.assignment.isOpenedByAgent;
  }

  get isEmbedded(): boolean {
    return this.assignment.isEmbedded;
  }

  get isReleasedByUser(): boolean {
    return this.assignment.isReleasedByUser;
  }

  get chromeTabId(): number {
    return this.#chromeTabId;
  }

  get title(): string {
    return this.#title;
  }

  get opener(): Tab | undefined {
    return this.#opener;
  }

  get latestPopup(): Tab | undefined {
    return this.#latestPopup;
  }

  /** The initial URL, if the tab is a popup. */
  get popupUrl(): string | undefined {
    return this.#popupUrl;
  }

  /** The number of popups that the tab has opened, including blocked ones. */
  get popupCount(): number {
    return this.#popupCount;
  }

  get dialog(): Protocol.Page.JavascriptDialogOpeningEvent | undefined {
    return this.#dialog;
  }

  /** The agent's emulation settings, which are reapplied on every attachment. */
  get emulation(): EmulationSettings | undefined {
    return this.#emulation;
  }

  get isCrashed(): boolean {
    return this.#isCrashed;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get isAttached(): boolean {
    return this.#isAttached;
  }

  get lastUsedAt(): number {
    return this.#lastUsedAt;
  }

  /** The time at which logging started, if the page was already loaded by then. */
  get loggingStartedAt(): number | undefined {
    return this.#loggingStartedAt;
  }

  /** Whether the end of a lease erased the title and URL, and the tab has not been listed since. */
  get isListingErased(): boolean {
    return this.#isListingErased;
  }

  get url(): string {
    return this.navigation.url;
  }

  /** False after a companion restart, until an attachment verifies that `chromeTabId` still identifies this tab. */
  get isChromeTabIdVerified(): boolean {
    return this.epoch === this.profile.companionInfo.epoch;
  }

  get hasDebuggerConsumers(): boolean {
    return this.debuggerConsumerCount > 0;
  }

  /** Whether detaching the idle tab would end its emulation, interrupt a consumer or lose the state of a dialog. */
  get needsDebugger(): boolean {
    return !!(this.hasDebuggerConsumers || this.#dialog || this.#emulation || this.chromeDialogs.modalDialog);
  }

  /**
   * Whether Chrome rejects debugger commands, as it does while the tab shows a security warning or the print dialog.
   */
  async isDebuggerBlocked(signal: AbortSignal): Promise<boolean> {
    if (this.chromeDialogs.isPrinting) return true;
    try {
      await this.ensureAttached(signal);
      const probeCommand = { tabId: this.#chromeTabId, method: 'Page.getNavigationHistory' };
      if (this.navigation.failure) await this.profile.call('sendCdpCommand', probeCommand, { signal });
      return false;
    } catch (error) {
      return hasErrorCode(error, 'HAND_OFF');
    }
  }

  /** Attaches the debugger and wakes the tab, unless it is already attached. */
  ensureAttached(signal?: AbortSignal): Promise<void> {
    return this.attachmentQueue.run(() => this.attachDebugger(signal), signal);
  }

  private async attachDebugger(signal?: AbortSignal): Promise<void> {
    if (this.#isClosed) throw this.createTabGoneError();
    if (this.#isAttached) return;
    const { profile } = this;
    await profile.waitForConnection(signal);
    const { epoch } = profile.companionInfo;
    const targetId = epoch === this.epoch ? undefined : (this.targetId ?? '-');
    const { commitCount } = this.navigation;
    this.attachedAt = Date.now();
    this.consoleLog.handleAttach();
    const attachResult = await profile.call(
      'attachTab',
      { tabId: this.#chromeTabId, targetId, isOpenedByAgent: this.isOpenedByAgent },
      { signal, timeoutMs: 20_000 },
    );
    this.epoch = epoch;
    this.targetId = attachResult.targetId;
    this.navigation.handleAttach(attachResult.mainFrameId);
    if (commitCount === this.navigation.commitCount) this.navigation.setUrl(attachResult.url);
    if (attachResult.url !== 'about:blank' && attachResult.url !== '') this.#loggingStartedAt ??= Date.now();
    if (this.#emulation)
      await profile.call('setEmulation', { tabId: this.#chromeTabId, emulation: this.#emulation }, { signal });
    this.#isAttached = true;
    this.attached.emit();
    this.changes.emit();
  }

  /** Detaches the debugger until the next call. The tab's assignment is unchanged. */
  detachDebugger(): void {
    this.markDetached();
    this.profile.call('detachTab', { tabId: this.#chromeTabId }).catch(ignoreError);
  }

  /** Detaches the debugger, clears the page's data, and ends this window's ownership of the tab in the companion. */
  async releaseInCompanion(): Promise<void> {
    this.markDetached();
    await this.attachmentQueue.run(async () => {
      // An attachment that was in progress may have marked the tab as attached in the meantime.
      this.markDetached();
      this.clearPageData();
      await this.profile.call('releaseTab', { tabId: this.#chromeTabId });
    });
  }

  /** Registers a consumer, such as a live view or a CDP client, that needs the debugger attached between calls. */
  addDebuggerConsumer(): void {
    this.debuggerConsumerCount++;
  }

  removeDebuggerConsumer(): void {
    this.debuggerConsumerCount--;
  }

  /** Excludes the tab from lease cleanup for a hand-off, and returns a function that shows it to the user. */
  prepareHandOff(): () => Promise<void> {
    this.profile.connection?.rpc.notify('keepTabOpen', { tabId: this.#chromeTabId });
    return () => this.profile.call('activateTab', { tabId: this.#chromeTabId, shouldFocusWindow: true });
  }

  markDetached(): void {
    this.#isAttached = false;
    this.#dialog = this.interruptedObservation = undefined;
    this.navigation.handleDetach();
    this.chromeDialogs.removeOpenDialogs();
    this.downloadRequests.clear();
    this.networkLog.abortOpenRequests();
    this.changes.emit();
  }

  markClosed(): void {
    this.#isClosed = true;
  }

  markUsed(usedAt = Date.now()): void {
    this.#lastUsedAt = usedAt;
  }

  /** Chrome gives a tab a new id when it replaces the tab's contents, which also detaches the debugger. */
  replaceChromeTabId(chromeTabId: number): void {
    this.#chromeTabId = chromeTabId;
    this.markDetached();
  }

  /** While the debugger is attached, CDP events are a more recent source of the URL than a listing. */
  updateFromListing({ title, url }: TabInfo): void {
    this.#title = title;
    this.#isListingErased = false;
    if (!this.#isAttached) this.navigation.setUrl(url);
  }

  /** Initializes this tab as a popup of `opener`, whose emulation it inherits. */
  initializeAsPopup(opener: Tab, url: string): void {
    this.#opener = opener;
    this.#popupUrl = url;
    this.#emulation = opener.emulation;
    this.navigation.setUrl(url);
  }

  /** Counts a popup that this tab opened, and reports `note` to the agent. A blocked popup has no `popup` tab. */
  recordPopup(note: string, popup?: Tab): void {
    if (popup) this.#latestPopup = popup;
    this.#popupCount++;
    this.unreportedEvents.addNote(note);
    this.changes.emit();
  }

  recordDownload(info: DownloadInfo): void {
    const download = this.agent ? this.agent.recordDownload(info) : { id: 'd1', ...info };
    if (!download) return;
    this.unreportedEvents.addDownload(download);
    this.changes.emit();
  }

  setTitle(title: string): void {
    this.#title = title;
  }

  get msSinceAgentCopy(): number {
    return Date.now() - this.copiedAt;
  }

  recordAgentCopy(): void {
    this.copiedAt = Date.now();
  }

  saveInterruptedObservation(observation: InterruptedObservation): void {
    this.interruptedObservation = observation;
  }

  takeInterruptedObservation(): InterruptedObservation | undefined {
    const { interruptedObservation } = this;
    this.interruptedObservation = undefined;
    return interruptedObservation;
  }

  /** Stores `emulation`, which the companion has already applied. */
  saveEmulation(emulation: EmulationSettings | undefined): void {
    this.#emulation = emulation;
  }

  private endEmulation(): void {
    if (this.#emulation && this.#isAttached && !this.#isClosed)
      this.profile.connection?.rpc.notify('setEmulation', { tabId: this.#chromeTabId, emulation: {} });
    this.#emulation = undefined;
  }

  createTabGoneError(): LanyardError {
    return new LanyardError('TAB_GONE', `${this.id} is gone: it was closed, or Chrome restarted.`, {
      remedy: 'List the tabs, or navigate to open a new one.',
    });
  }

  /** The companion detaches the debugger and ends the emulation when it processes `endLease`. */
  handleLeaseEnd(): void {
    this.markDetached();
    this.endEmulation();
    // An attachment that is in progress would otherwise mark the tab as attached.
    void this.attachmentQueue.run(async () => this.markDetached());
  }

  /** Also erases the data of `agent`, because the dashboard's agents are reachable only through their tabs. */
  eraseLeaseData(): void {
    this.agent?.eraseLeaseData();
    this.clearPageData();
    this.#title = '';
    this.#isListingErased = true;
    this.navigation.clearFailure();
    // After expiry, an assigned tab needs its URL as the base of a relative navigation.
    if (this.agent) return;
    this.navigation.setUrl('');
    this.#popupUrl = undefined;
  }

  /** Clears all data that was collected from the page. */
  private clearPageData(): void {
    this.consoleLog.clear();
    this.networkLog.clear();
    this.unreportedEvents.takeEvents();
    this.chromeDialogs.takeUnreported();
    this.#loggingStartedAt = undefined;
  }

  handleEvent(event: CdpEvent): void {
    const { commitCount } = this.navigation;
    this.navigation.handleEvent(event);
    this.consoleLog.handleEvent(event);
    this.networkLog.handleEvent(event);
    this.chromeDialogs.handleEvent(event);
    if (!this.profile.isIsolated) this.downloadRequests.handleEvent(event);
    if (event.method === 'Page.frameNavigated' && commitCount !== this.navigation.commitCount) {
      this.networkLog.abortOpenRequests(event.params.frame.loaderId);
      this.refs.clear();
      this.#isCrashed = false;
      this.#title = '';
    }
    if (event.method === 'Page.javascriptDialogOpening') this.#dialog = event.params;
    if (event.method === 'Page.javascriptDialogClosed') this.#dialog = undefined;
    if (event.method === 'Inspector.targetCrashed' && !event.sessionId) this.#isCrashed = true;
    if (event.method === 'Page.downloadWillBegin' && this.profile.isIsolated)
      this.unreportedEvents.addNote('A download was denied: the isolated browser does not allow downloads.');
    this.events.emit(event);
    this.changes.emit();
  }

  private reportOverdueDownloads({ count, isHeld }: OverdueDownloads): void {
    if (isHeld) this.chromeDialogs.addUnreported({ type: 'multipleDownloads', heldDownloadCount: count });
    else
      this.unreportedEvents.addNote(
        `Downloads requested but not started: ${count}. The server is slow, or Chrome is blocking them.`,
      );
    this.changes.emit();
  }
}
