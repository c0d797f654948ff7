import type { BoundingBox, OutlineElement, Point } from './outline.ts';

/** The data for a Playwright locator that finds an element within its document. */
export interface LocatorDescriptor {
  by: { role: string; name: string } | { label: string } | { text: string } | { testId: string } | { css: string };
  /** The row or card that distinguishes the element from other matches of `by`. */
  within?: { selector: string; text: string };
  nth?: number;
  /** The offset within the element, if the target was a point. */
  position?: Point;
  /** True if the element is in a closed shadow root, which Playwright's locators do not pierce. */
  isInClosedRoot?: boolean;
}

export interface AccessibilityViolation {
  rule: string;
  impact: 'critical' | 'serious' | 'moderate' | 'minor';
  help: string;
  elementCount: number;
  /** A prefix of the violating elements. `detail` is the measurement, such as a contrast ratio. */
  elements: { item: OutlineElement; detail?: string }[];
}

/** All times are in milliseconds. */
export interface PageVitals {
  firstByteMs?: number;
  largestPaint?: { ms: number; item?: OutlineElement; url: string };
  layoutShift: { score: number; items: OutlineElement[] };
  interaction?: { ms: number; type: string; item?: OutlineElement };
  longTasks: { count: number; longest: { ms: number; url?: string; attribution?: string }[] };
  requests: { ms: number; url: string; bytes: number }[];
  wasHidden: boolean;
}

/** Page methods for audits, screenshot comparison and recording. `frames` is as in `WithFrameIds`. */
export interface PageInspectionApi {
  auditAccessibility(params: { id?: number }): { violations: AccessibilityViolation[]; frames: number[] };
  getVitals(params: null): PageVitals;
  findElementsInRegions(params: { boxes: BoundingBox[] }): {
    items: OutlineElement[][];
    boxesByFrame: Record<number, BoundingBox[]>;
    frames: number[];
  };
  computeLocator(params: { id: number; point?: Point }): LocatorDescriptor;
  /** Returns whether each of `texts` is in the DOM that Playwright searches, and the first visible heading. */
  checkTextsPresent(params: { texts: string[] }): { present: boolean[]; heading?: string };
}
