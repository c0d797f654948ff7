import type { LocatorDescriptor, PageInspectionApi } from './page-inspection.ts';
import type { RpcHandlers } from '../rpc/rpc-connection.ts';
import type { ControlDescriptor } from './control-descriptor.ts';
import type {
  ElementFingerprint,
  BoundingBox,
  PageChanges,
  OutlineElement,
  ElementMatch,
  PageOutline,
  Point,
  ViewportMetrics,
} from './outline.ts';

/** A target that selects elements by name, text or role rather than by ref. */
export interface TargetQuery {
  text: string;
  role?: string;
  /** Whether `text` may also be a CSS selector. */
  mayBeSelector: boolean;
}

/** The quality of a match, best first. Only matches in the best tier across all frames are used. */
export enum MatchTier {
  identicalControl,
  exactControl,
  exactText,
  selector,
  partialControl,
  partialText,
  hidden,
  none,
}

/** The interaction that a step intends. It breaks ties between matches and selects the actionability checks. */
export type InteractionKind = 'read' | 'hover' | 'point' | 'focus' | 'edit' | 'choose' | 'toggle' | 'upload';

export interface PageElementReference {
  id: number;
  /** If set, the element's current fingerprint must match, or the call fails with `STALE_REF`. */
  fingerprint?: ElementFingerprint;
}

/** The element ids of a document's visible frames, through which the host traverses the frame tree. */
export interface WithFrameIds {
  frames: number[];
}

/** The method by which a control's value is entered. */
export type InputKind = 'text' | 'rich' | 'picker' | 'slider' | 'select' | 'file' | 'none';

export interface TargetMatches extends WithFrameIds {
  tier: MatchTier;
  matchCount: number;
  /** A prefix of the matches in `tier`. */
  matches: ElementMatch[];
}

/** `pointer` blocks a press that misses the element. `text` focuses it, selects its text and blocks input elsewhere. */
export type InterceptionKind = 'pointer' | 'text';

/** `text` is input that cannot submit a field's form. */
export type KeyboardInputKind = 'key' | 'text';

export interface InputPreparation {
  interaction: InteractionKind;
  /** Starts this input interception, unless the element is in a subframe, is a secret field or accepts no such input. */
  interception?: InterceptionKind;
  includesLocator?: boolean;
}

export interface ActionabilityResult {
  item: OutlineElement;
  descriptor: ControlDescriptor;
  inputKind: InputKind;
  /** The click point, relative to the frame's viewport. */
  point: Point;
  checked?: boolean | 'mixed';
  /** True for a link that opens a new tab and needs no opener. */
  opensNewTab?: boolean;
  /** True if `point` is over a canvas, whose content cannot be inspected. */
  isOverCanvas?: boolean;
  /** True if `point` is over a frame, which would receive the input. */
  isOverFrame?: boolean;
  /** The locator for the recording. */
  locator?: LocatorDescriptor;
  isIntercepting?: boolean;
}

/** The input events that the page script observed during an interception. */
export interface ObservedInput {
  /** The number of trusted events that reached the element, by event type. */
  eventCounts: Record<string, number>;
  /** A description of the element that would have received the input instead. The events were blocked. */
  interceptedBy?: string;
  /** The field's state after the input, if the input was text for a single field. */
  controlState?: ControlState;
}

export interface ControlState {
  value: string;
  checked?: boolean | 'mixed';
  isDetached: boolean;
  /** The text around a combobox, which often displays the selected option there. */
  surroundingText: string;
}

export interface FocusState {
  /** The element id of the child frame that has the focus, if any. */
  frameElementId?: number;
  item?: OutlineElement;
  descriptor: ControlDescriptor;
  isEditable: boolean;
  isMultiline: boolean;
  /**
   * The length of the editor's content, which an empty line also increases. Undefined for an `EditContext` editor,
   * which keeps its text outside the DOM.
   */
  contentLength?: number;
  hasSelection: boolean;
}

export interface SelectOption {
  id: number;
  label: string;
  value: string;
  selected: boolean;
  disabled: boolean;
}

export interface FoundSecret {
  name: string;
  value: string;
  kind: 'cookie' | 'storage' | 'field';
}

export interface ControlMark {
  item: OutlineElement;
  box: BoundingBox;
}

export interface PageTable {
  id: number;
  title: string;
  columns: string[];
  /** True if `columns` come from header cells rather than being generated. */
  hasHeader: boolean;
  rows: string[][];
  footer: string[][];
  /** True if `aria-rowcount` exceeds the number of rendered rows. */
  isPartial: boolean;
}

/** For `markdown`, the page script returns HTML that is prepared for conversion by the host. */
export type ContentFormat = 'markdown' | 'text' | 'html' | 'table';

export interface PageContent {
  /** Text or HTML, with the placeholder `\0<id>\0` for the content of each frame. */
  text: string;
  tables: PageTable[];
  /** True if only the page's main content was read. */
  isMainContentOnly: boolean;
  url: string;
  contentType: string;
  /** True if the content has a virtualized list, which renders only the rows near the viewport. */
  isVirtualized: boolean;
}

export interface ElementDetails {
  item: OutlineElement;
  tag: string;
  selector: string;
  box: BoundingBox;
  isVisible: boolean;
  attributes: Record<string, string>;
  styles: Record<string, string>;
}

export interface ScrollState {
  x: number;
  y: number;
  maxX: number;
  maxY: number;
}

/** Page methods that change at most the scroll position. A read-only lease allows them. */
export interface PageReadApi extends PageInspectionApi {
  getOutline(params: { scope: 'viewport' | 'page'; id?: number; clip?: BoundingBox }): PageOutline & WithFrameIds;
  matchTarget(params: { query: TargetQuery; interaction: InteractionKind }): TargetMatches;
  /** `missingNumbers` are the numbers in `query` that do not occur in the document. */
  searchElements(params: {
    query: string;
  }): { matches: (ElementMatch & { score: number })[]; missingNumbers: string[] } & WithFrameIds;
  hasText(params: { text: string }): { found: boolean } & WithFrameIds;
  /** Returns the element at the point. For a frame, `pointInFrame` is the point in that frame's coordinates. */
  getElementAtPoint(params: Point): { item: OutlineElement; pointInFrame?: Point };
  describeElement(params: PageElementReference): { item: OutlineElement; isVisible: boolean; url: string };
  getViewportMetrics(params: null): ViewportMetrics;
  /**
   * Maps `box` from the coordinates of frame `id` to those of this document. With `shouldHitTest`, throws `COVERED` if
   * another element covers the frame there.
   */
  mapBoxFromFrame(params: { id: number; box: BoundingBox; shouldHitTest: boolean }): BoundingBox;
  getBoundingBox(params: { id: number; shouldScrollIntoView: boolean }): BoundingBox;
  /** Returns the boxes of secret fields and, if `controls` is true, of every visible control. */
  getScreenshotRegions(params: {
    controls: boolean;
    isFullPage: boolean;
  }): {
    secretBoxes: BoundingBox[];
    controls: ControlMark[];
    viewport: ViewportMetrics;
    frameBoxes: Record<number, BoundingBox>;
  } & WithFrameIds;
  getTitle(params: null): string;
  /** Returns the text of the displayed PDF, read from Chrome's viewer. */
  readPdfViewerText(params: null): string;
  readContent(params: { id?: number; format: ContentFormat; isMainContentOnly?: boolean }): PageContent & WithFrameIds;
  /** Returns the distance in pixels that a list can be scrolled without skipping rows that are not rendered yet. */
  computeScrollDistance(params: { id?: number }): number;
  inspectElement(params: { id: number; styles?: string[] }): ElementDetails;
  /**
   * Scrolls the nearest scroll container, by most of its height if `dx` and `dy` are unset. With `isInnerOnly`, never
   * scrolls the document.
   */
  scrollContainer(params: {
    id?: number;
    dx?: number;
    dy?: number;
    isInnerOnly?: boolean;
  }): ScrollState & { hasMoved: boolean; isInnerScroller: boolean; point: Point };
  checkUserEdits(params: null): { byUser: boolean } & WithFrameIds;
  /** Starts recording the effects of input. Replaces the previous action. */
  beginAction(params: { actionId: string }): WithFrameIds;
  /**
   * Waits for the immediate tasks that input caused and, with `includeDeferredWork`, for its timers and animations.
   * Returns a description of the work that is pending after `timeoutMs`, or null.
   */
  waitForSettle(params: { includeDeferredWork: boolean; timeoutMs: number }): string | null;
  /** Waits for a DOM mutation. Returns false after `timeoutMs`. */
  waitForMutation(params: { timeoutMs: number }): boolean;
  /** Ends the action, and returns the changes since `beginAction`. */
  finishAction(params: null): PageChanges & WithFrameIds;
  /** Ends the action, unless a later one has replaced it. */
  cancelAction(params: { actionId: string }): void;
  dismissPasskeyPrompt(params: null): void;
}

export interface PageInputApi {
  /**
   * Runs `matchTarget`, then `prepareElement` if there is a single visible match and no visible frame that could
   * contain a better one.
   */
  prepareInput(params: InputPreparation & { query: TargetQuery }): {
    match: TargetMatches;
    actionability?: ActionabilityResult;
  };
  /** Scrolls the element into view and hit-tests it. Throws if it cannot receive `interaction`. */
  prepareElement(params: InputPreparation & PageElementReference & { point?: Point }): ActionabilityResult;
  /**
   * Starts recording input events. With `hasPointerTarget`, blocks a pointer press that misses the element of the last
   * `prepareElement` call.
   */
  startInputInterception(params: { hasPointerTarget: boolean }): void;
  stopInputInterception(params: null): void;
  /** Ends the interception, after the page's immediate tasks have run. */
  takeObservedInput(params: null): ObservedInput;
  /** If `caret` is `all`, also starts an input interception that blocks text input to any other element. */
  focusElement(params: { id: number; caret: 'all' | 'end' | 'keep' }): void;
  /** With `nextInput`, also starts input interception, unless a subframe has the focus. */
  getFocusState(params: { nextInput?: KeyboardInputKind }): FocusState;
  /** Returns the control's state after the page's immediate tasks have run. */
  readControlState(params: { id: number }): ControlState;
  /** Sets the value of a control that accepts no typed text. Returns the value as normalized by the control. */
  setValue(params: { id: number; text: string }): string;
  listOptions(params: { id: number }): {
    options: SelectOption[];
    isMultiple: boolean;
    isOpen: boolean;
    listId?: number;
  };
  selectOptions(params: { id: number; optionIds: number[] }): void;
  selectText(params: { id: number; text: string }): void;
  /** Returns the id of the file input that element `id` is, labels or contains, or null. */
  findFileInput(params: { id: number }): number | null;
  /** Appends a chunk to the staged file at `index`, for the next `deliverFiles` call. */
  stageFileChunk(params: { index: number; name: string; type: string; base64: string }): void;
  deliverFiles(params: { id: number; by: 'input' | 'drop' }): boolean;
}

export interface PageApi extends PageReadApi, PageInputApi {}

/** Unlike an RPC handler, a page method receives no abort signal. */
export type PageHandlers<Api> = RpcHandlers<Api, []>;

export const inputMethods: Record<keyof PageInputApi, true> = {
  prepareInput: true,
  prepareElement: true,
  startInputInterception: true,
  stopInputInterception: true,
  takeObservedInput: true,
  focusElement: true,
  getFocusState: true,
  readControlState: true,
  setValue: true,
  listOptions: true,
  selectOptions: true,
  selectText: true,
  findFileInput: true,
  stageFileChunk: true,
  deliverFiles: true,
};

/** Methods whose reply includes the document's secrets, so that the content that they return can be redacted. */
export const secretScanningMethods: (keyof PageApi)[] = [
  'getTitle',
  'getOutline',
  'finishAction',
  'readContent',
  'searchElements',
  'inspectElement',
  'auditAccessibility',
];
