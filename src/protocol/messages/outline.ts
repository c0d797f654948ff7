/** A node of the page's outline. The host converts each `id` to a ref and renders the outline as text. */
export type OutlineNode = string | OutlineElement;

/**
 * Identifies the item that an element represents, to detect a stale ref. `rowHash` is 0 outside a row. `nameHash` is
 * absent once the agent has acted on the element, which may have changed its name. A tuple keeps a large outline small.
 */
export type ElementFingerprint = [rowHash: number, nameHash?: number];

export interface OutlineElement {
  /** An ARIA role, or one of `line` (inline text and links), `clickable`, `scrollable`, `code` and `canvas`. */
  role: string;
  name?: string;
  /** The element id, unique within its document. */
  id?: number;
  fingerprint?: ElementFingerprint;
  value?: string;
  states?: string[];
  level?: number;
  children?: OutlineNode[];
}

export const cellRoles: ReadonlySet<string> = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);

export interface Point {
  x: number;
  y: number;
}

export interface BoundingBox extends Point {
  width: number;
  height: number;
}

export interface ViewportMetrics {
  width: number;
  height: number;
  scrollX: number;
  scrollY: number;
  pageWidth: number;
  pageHeight: number;
  pixelRatio: number;
}

export interface PageOutline {
  title: string;
  contentType: string;
  nodes: OutlineNode[];
  viewport: ViewportMetrics;
  /** Viewport scope only: the nearest headings outside the viewport. */
  headings?: { above: string[]; below: string[] };
  /** Viewport scope only: the visible region of each frame in that frame's coordinates, by element id. */
  clips?: Record<number, BoundingBox>;
}

export interface ElementMatch {
  item: OutlineElement;
  /** The row, form, dialog or section that distinguishes the element from similar matches. */
  context: string;
}

/** A node that is no longer rendered. Either field can be empty. */
export interface RemovedNode {
  role: string;
  text: string;
}

export interface PageChanges {
  added: OutlineNode[];
  modified: OutlineNode[];
  removed: RemovedNode[];
  /** Messages that were added and removed again during the action. */
  transient: RemovedNode[];
  /** Elements in which only the `class` or `style` attribute changed. */
  restyled: string[];
  /** Changes in self-updating elements that may have been caused by the response to a request. */
  selfUpdating: OutlineNode[];
  /** True if there are too many changes for a useful diff. */
  needsFullSnapshot: boolean;
  title?: string;
  focus?: OutlineElement;
  hasScrolled: boolean;
}
