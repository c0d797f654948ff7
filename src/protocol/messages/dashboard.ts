import type { ErrorCode } from '../rpc/errors.ts';
import type { BoundingBox, Point } from './outline.ts';

export interface DashboardLeaseState {
  /** 0 if Chrome is locked, null if the lease has no expiry. */
  remainingMs: number | null;
  scopeText: string;
  approvals: { id: string; label: string }[];
  connectionText: string;
  isConnected: boolean;
}

export interface DashboardTabRow {
  id: string;
  /** The label of the tab's profile and window. */
  group: string;
  title: string;
  url: string;
  /** The key of the tab's favicon in `DashboardState.icons`. */
  site: string;
  /** `embedded` is the isolated page that the user opened in the dashboard. */
  kind: 'signed-in' | 'isolated' | 'embedded';
  /** The name of the tab's owner in this window. */
  ownerName?: string;
  /** True if the owner is an agent rather than the user. */
  isAssignedToAgent: boolean;
  /** Set if another VS Code window owns the tab. */
  otherWindowName?: string;
  isDiscarded: boolean;
}

export interface DashboardTabList {
  rows: DashboardTabRow[];
  /** The most recently assigned tab, which is displayed unless the user selects another. */
  latestTabId?: string;
  errorMessage?: string;
}

/** The state of the tab in the live view. */
export interface DashboardPageState {
  tabId: string;
  url: string;
  isLoading: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  /** True if the tab accepts the user's mouse and keyboard input. */
  isInteractive: boolean;
  dialog?: { type: string; message: string; defaultText: string };
  /** The reason why no frame can be displayed. */
  errorMessage?: string;
}

export interface DashboardCallRow {
  id: number;
  agentName: string;
  tool: string;
  summary: string;
  startedAt: number;
  durationMs?: number;
  byteCount?: number;
  imageCount?: number;
  errorCode?: ErrorCode;
  isExpired?: boolean;
}

export interface DashboardScreenshotRow {
  id: string;
  url: string;
  takenAt: number;
}

export interface DashboardCaptureRow {
  id: string;
  name: string;
  agentName: string;
  tool: string;
  byteCount: number;
  createdAt: number;
  isExpired: boolean;
}

export interface DashboardState {
  lease: DashboardLeaseState;
  /** Null until the tabs have been listed once in the current lease. */
  tabs: DashboardTabList | null;
  icons: Record<string, string>;
  page: DashboardPageState | null;
  screenshots: DashboardScreenshotRow[];
  captures: DashboardCaptureRow[];
}

export interface PixelSize {
  width: number;
  height: number;
}

/** The size available to the live view, in CSS pixels. */
export interface LiveViewViewport extends PixelSize {
  pixelRatio: number;
}

/** `data` is a base64 JPEG. `width` and `height` are the size of the captured region in page pixels. */
export interface LiveViewFrame extends PixelSize {
  tabId: string;
  data: string;
}

/** `modifiers` is CDP's modifier bit mask. Coordinates are in page pixels. */
export type LiveViewInputEvent =
  | (Point & { kind: 'move' | 'down' | 'up'; button: number; buttons: number; clickCount: number; modifiers: number })
  | (Point & { kind: 'wheel'; deltaX: number; deltaY: number })
  | { kind: 'key'; isKeyDown: boolean; key: string; code: string; keyCode: number; text?: string; modifiers: number }
  | { kind: 'text'; text: string };

/** Whether the picked element is attached as an element or as a screenshot. */
export type ElementPickPurpose = 'element' | 'screenshot';

interface DashboardTabParams {
  tabId: string;
}

/**
 * RPC methods that the extension serves to the webview. The element picker's points and boxes are fractions of the
 * viewport size.
 */
export interface DashboardHostApi {
  notifyReady(params: null): void;
  runCommand(command: 'authorize' | 'extend' | 'revoke' | 'setUp' | 'doctor'): void;
  withdrawApproval(approvalId: string): void;

  assignTab(params: DashboardTabParams): void;
  releaseTab(params: DashboardTabParams): void;
  showTab(params: DashboardTabParams): void;
  closeTab(params: DashboardTabParams): void;
  /** Opens the embedded tab if necessary, navigates to `url` if it is set, and returns the tab id. */
  openEmbeddedTab(params: { url?: string }): string;

  watchTab(params: (DashboardTabParams & { viewport: LiveViewViewport }) | null): void;
  /** `url` may also be `back`, `forward` or `reload`. */
  navigateTab(params: DashboardTabParams & { url: string }): void;
  dispatchInput(params: DashboardTabParams & { events: LiveViewInputEvent[] }): void;
  answerDialog(params: DashboardTabParams & { accept: boolean; text: string }): void;

  getElementHighlight(params: DashboardTabParams & { point: Point }): { label: string; box: BoundingBox };
  /** A string in `pointOrTarget` is a target in the syntax that agents use. */
  addPickedElement(params: DashboardTabParams & { pointOrTarget: Point | string; purpose: ElementPickPurpose }): void;
  addScreenshot(params: DashboardTabParams): void;
  addConsole(params: DashboardTabParams): void;

  readCallDetails(id: number): { input: string; text: string };
  /** Returns the PNG as base64. */
  readScreenshot(id: string): string;
  saveScreenshot(id: string): void;
  attachScreenshot(id: string): void;
  openCapture(id: string): void;
}

/** RPC methods that the webview serves to the extension. */
export interface DashboardWebviewApi {
  updateState(state: Partial<DashboardState>): void;
  /** `rows` are the new and changed calls. Calls with an id below `firstRetainedId` have been evicted. */
  updateCalls(params: { rows: DashboardCallRow[]; firstRetainedId: number }): void;
  /** Resolves after `frame` is drawn. The next frame is not sent before that. */
  drawFrame(frame: LiveViewFrame): void;
  startElementPicker(params: DashboardTabParams & { purpose: ElementPickPurpose }): void;
}
