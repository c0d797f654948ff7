import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { ElementFingerprint, OutlineElement } from '../../../protocol/messages/outline.ts';

/** One document in one frame of a tab. */
export interface DocumentHandle {
  frameId: string;
  documentId: string;
  /** Whether the frame has its own CDP session, which accepts input in the frame's coordinates. */
  isSessionRoot: boolean;
  /** The frame element that embeds the document. Undefined for the main frame. */
  frameElement?: ElementHandle;
}

export interface ElementHandle {
  doc: DocumentHandle;
  id: number;
  /**
   * The element's fingerprint when it was last reported to the agent. Set only if the element was resolved from a ref.
   */
  fingerprint?: ElementFingerprint;
}

const maxRefCount = 200_000;

/**
 * The last ref number issued in a window. All tabs share it, so a ref that is used in the wrong tab matches no element.
 */
export interface RefCounter {
  lastRefNumber: number;
}

/** The refs of one tab. A number is issued when an element is first reported to the agent, and is never reused. */
export class RefRegistry {
  private readonly elementsByRefNumber = new Map<number, ElementHandle>();
  private readonly refNumbersByKey = new Map<string, number>();

  constructor(private readonly counter: RefCounter) {}

  /** Returns the ref of an outline element, and stores its current `fingerprint` as the one that the agent has seen. */
  issueRef(doc: DocumentHandle, { id = 0, fingerprint }: OutlineElement): string {
    const key = `${doc.documentId} ${id}`;
    const refNumber = this.refNumbersByKey.get(key) ?? ++this.counter.lastRefNumber;
    this.refNumbersByKey.set(key, refNumber);
    this.elementsByRefNumber.set(refNumber, { doc, id, fingerprint });
    if (this.elementsByRefNumber.size > maxRefCount) this.evictOldestRefs();
    return `e${refNumber}`;
  }

  resolveRef(refNumber: number): ElementHandle {
    const element = this.elementsByRefNumber.get(refNumber);
    if (element) return element;
    if (refNumber >= 1 && refNumber <= this.counter.lastRefNumber)
      throw new LanyardError('STALE_REF', `e${refNumber} belongs to an earlier page or another tab.`, {
        remedy: 'Use a ref of this page.',
      });
    throw new LanyardError('NOT_FOUND', `This tab has no e${refNumber}.`, {
      remedy: 'Take a snapshot, or use chrome_find.',
    });
  }

  /** Removes the stored name hash, because the agent's input may have changed the element's text, as on a counter. */
  markInputReceived({ doc, id }: ElementHandle): void {
    const element = this.elementsByRefNumber.get(this.refNumbersByKey.get(`${doc.documentId} ${id}`) ?? 0);
    if (element?.fingerprint) element.fingerprint = [element.fingerprint[0]];
  }

  clear(): void {
    this.elementsByRefNumber.clear();
    this.refNumbersByKey.clear();
  }

  private evictOldestRefs(): void {
    for (const [key, refNumber] of this.refNumbersByKey) {
      if (this.refNumbersByKey.size < maxRefCount / 2) return;
      this.refNumbersByKey.delete(key);
      this.elementsByRefNumber.delete(refNumber);
    }
  }
}
