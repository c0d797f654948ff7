import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.js';
import type { EmulationSettings } from './emulation.ts';
import type { LeaseGrant } from '../rules/lease.ts';
import type { BoundingBox } from './outline.ts';
import type { FoundSecret } from './page.ts';
import type { LoginFillResult, PageReply, PageRequest } from './page-script.ts';
import type { PageSignalEvent } from './page-signals.ts';
import type { RelayApi, RelayedEvent } from './relay.ts';
import type { ScriptLookup, ScriptReference } from './scripts.ts';

export type CdpMethod = keyof ProtocolMapping.Commands;
export type CdpParams<Method extends CdpMethod> = ProtocolMapping.Commands[Method]['paramsType'][0];
export type CdpReply<Method extends CdpMethod> = ProtocolMapping.Commands[Method]['returnType'];
export type CdpEvent = ChromeCdpEvent | PageSignalEvent;
type ChromeCdpEvent = {
  [Method in keyof ProtocolMapping.Events]: {
    method: Method;
    params: ProtocolMapping.Events[Method][0];
    sessionId?: string;
  };
}[keyof ProtocolMapping.Events];

export interface CompanionInfo {
  profileId: string;
  /** The profile name that the user set in the popup. Defaults to a name derived from the browser's name. */
  name: string;
  browser: string;
  version: string;
  platform: string;
  fileAccess: boolean;
  /** Changes when Chrome or the companion restarts. A `tabId` from an earlier epoch may identify a different tab. */
  epoch: string;
}

export interface WindowState {
  id: string;
  name: string;
  grant: LeaseGrant | null;
  groupTabs: boolean;
}

export interface TabInfo {
  tabId: number;
  windowId: number;
  url: string;
  title: string;
  /** The favicon as a `data:` URL. Set only if `shouldIncludeIcons` is true. */
  icon?: string;
  active: boolean;
  /** True for the active tab of the last focused Chrome window. */
  visible: boolean;
  discarded: boolean;
  /** Set if another VS Code window owns the tab. */
  ownerWindowName?: string;
}

export interface AttachResult {
  targetId: string;
  mainFrameId: string;
  url: string;
  /** True if this call attached the debugger, so that the tab's logs contain no earlier events. */
  isNewAttachment: boolean;
}

export interface FrameAddress {
  tabId: number;
  /** Defaults to the main frame. */
  frameId?: string;
}

export interface DownloadInfo {
  downloadId: number;
  url: string;
  state: 'running' | 'asking' | 'done' | 'failed';
  path: string;
  mimeType: string;
  error?: string;
}

export interface ScreenshotSpec {
  /** The region to capture, in CSS pixels relative to the document. Defaults to the viewport. */
  clip?: BoundingBox & { pixelRatio: number };
  /** The size of the captured region in CSS pixels. All boxes below are relative to that region. */
  width: number;
  height: number;
  masks: BoundingBox[];
  labels: { text: string; box: BoundingBox }[];
  /** The region that is returned as the original image. */
  crop: BoundingBox;
  /** The source region and the output size of each image for the model. */
  tiles: { box: BoundingBox; width: number; height: number }[];
}

/** RPC methods that the companion serves to the host. Access to a tab requires an active lease. */
export interface CompanionApi extends RelayApi {
  configureWindow(state: WindowState): void;
  endLease(params: { shouldCloseOpenedTabs: boolean }): void;
  listTabs(params: { shouldIncludeIcons?: boolean }): TabInfo[];
  openTab(params: null): { tabId: number };
  /**
   * Claims or resumes a tab: attaches the debugger, wakes the tab and adds it to the tab group. If `targetId` is set,
   * it must match the tab's CDP target.
   */
  attachTab(params: { tabId: number; targetId?: string; isOpenedByAgent: boolean }): AttachResult;
  /** Detaches the debugger and removes the tab from its group. This window keeps ownership of the tab. */
  detachTab(params: { tabId: number }): void;
  releaseTab(params: { tabId: number }): void;
  closeTab(params: { tabId: number; isUnresponsive?: boolean }): void;
  activateTab(params: { tabId: number; shouldFocusWindow: boolean }): void;
  /** Marks the tab as containing the user's work, so that cleanup does not close it. */
  keepTabOpen(params: { tabId: number }): void;
  /** Sends a CDP command to `sessionId` if it is set, otherwise to the session of the frame. */
  sendCdpCommand(params: FrameAddress & { sessionId?: string; method: string; params?: object }): unknown;
  callPageScript(params: FrameAddress & PageRequest): PageReply & { frameId: string; isSessionRoot: boolean };
  /** Converts the page script's element `id` to a CDP node id. */
  resolveCdpNode(params: FrameAddress & { id: number }): { backendNodeId: number; frameId?: string };
  resolveElementId(params: FrameAddress & { backendNodeId: number }): number;
  /** Returns the frame's main-world execution context, in which `chrome_evaluate` runs. */
  getMainWorld(params: FrameAddress): { contextId: number; uniqueId: string; url: string };
  /** Returns the tab's cookies and the secrets that the page script found in every frame, for redaction. */
  collectSecrets(params: { tabId: number }): { secrets: FoundSecret[]; title?: string };
  /** Returns the sessions with a frame that is too busy to return its secrets. The tab's root session is `''`. */
  findUnscannedSessions(params: { tabId: number }): string[];
  /** Returns base64 images. `data` is the original. A tile that is identical to the original has empty `data`. */
  captureScreenshot(params: { tabId: number; spec: ScreenshotSpec }): { data: string; tiles: { data: string }[] };
  /** Streams screencast frames of `size`. If `size` is null, stops streaming and only keeps the tab awake. */
  setScreencast(params: { tabId: number; size: { width: number; height: number } | null }): void;
  /** Acknowledges a screencast frame. Chrome does not encode the next frame before the acknowledgement. */
  ackScreencastFrame(params: { tabId: number; sessionId: number }): void;
  /** The response body of the PDF that the tab shows, as base64. Null if it was not captured while loading. */
  getLoadedPdf(params: { tabId: number }): string | null;
  /** The HTTP method with which a reload would request the main document. Sends no request. */
  probeReloadMethod(params: { tabId: number }): string;
  /** Replaces the tab's emulation settings. They apply until the debugger detaches. */
  setEmulation(params: { tabId: number; emulation: EmulationSettings }): void;
  /** The code that `script` executed, with its source map. */
  fetchSourceMap(params: { tabId: number; script: ScriptReference }): ScriptLookup;
  hasCredentials(params: { origin: string }): boolean;
  storeCredentials(params: { origin: string }): boolean;
  /** The origins of the tab's frames that have stored credentials, the main frame's first. */
  listFillableOrigins(params: { tabId: number }): string[];
  fillCredentials(params: { tabId: number; origin: string }): LoginFillResult;
  clearSiteData(params: { origin: string }): void;
}

/** RPC methods and notifications that the host serves to the companion. */
export interface HostApi {
  registerCompanion(companionInfo: CompanionInfo): void;
  ping(params: null): void;
  onCdpEvent(params: { tabId: number; event: CdpEvent }): void;
  /** An event to forward to a client of the CDP relay. */
  onRelayedEvent(params: { tabId: number; event: RelayedEvent }): void;
  /** The owned tab `openerId` opened `tabId`, which this window now also owns. */
  onPopupOpened(params: { tabId: number; openerId: number; url: string }): void;
  /** The URL rules blocked a popup or a navigation. */
  onUrlBlocked(params: { tabId: number; url: string; reason: string }): void;
  /** Chrome detached the debugger. The companion reattaches automatically if possible. */
  onDebuggerDetached(params: { tabId: number }): void;
  onTabClosed(params: { tabId: number }): void;
  onTabReplaced(params: { tabId: number; replacementTabId: number }): void;
  onDownloadChanged(params: { tabId: number; download: DownloadInfo }): void;
  onTabsChanged(params: null): void;
  /** The user pressed Stop in the popup, or Cancel on Chrome's debugging bar. */
  onStopRequested(params: null): void;
}
