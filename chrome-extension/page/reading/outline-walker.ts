import { intersectBoxes, isBoxWithin, hasOverlap } from '../../../src/protocol/rules/boxes.ts';
import {
  cellRoles,
  type BoundingBox,
  type OutlineElement,
  type OutlineNode,
} from '../../../src/protocol/messages/outline.ts';
import { createListenerPredicate } from '../dom/pointer-listeners.ts';
import { findOverlayAncestors, clipTextNode } from '../dom/viewport.ts';
import {
  forEachChild,
  isElement,
  isText,
  getFlatTreeParent,
  getShadowRoot,
  collapseWhitespace,
} from '../dom/flat-tree.ts';
import { getFrameContentBox } from '../dom/frames.ts';
import { getElementId } from '../dom/element-ids.ts';
import { isControl, toOutlineElement, getControlValue } from '../aria/outline-element.ts';
import { OutlineBuilder } from './outline-builder.ts';
import { ElementFingerprinter } from '../aria/fingerprint.ts';
import { computeAuthorName } from '../aria/accessible-name.ts';
import { fieldRoles, getRole } from '../aria/roles.ts';
import { isVirtualizedList, isScrollable, getScrollState } from '../dom/scrolling.ts';
import { controlSelector, findModalDialog, computeVisibility } from '../dom/visibility.ts';

const skippedTags = new Set('script style noscript template head link meta title desc defs symbol datalist'.split(' '));
const containerRoles = new Set(
  'navigation banner contentinfo complementary search alert status tooltip menu menubar listbox tablist tree toolbar dialog alertdialog table grid treegrid'.split(
    ' ',
  ),
);
const namedContainerRoles = new Set('form group radiogroup region tabpanel log application'.split(' '));
const targetableRoles = new Set('dialog alertdialog table grid treegrid listbox'.split(' '));
/** Prevents a stack overflow. Chrome's HTML parser limits nesting to 512 levels. */
const maxDepth = 700;
const maxClickableTextLength = 120;

interface WalkContext {
  /** Only content that overlaps this box is read. Undefined if the whole subtree is read. */
  clip?: BoundingBox;
  hasPointerCursor: boolean;
  depth: number;
}

/** Traverses the flat tree and converts elements to outline nodes. */
export class OutlineWalker {
  readonly frames: number[] = [];
  readonly clips: Record<number, BoundingBox> = {};
  private readonly fingerprinter = new ElementFingerprinter();
  private readonly hasPointerListener = createListenerPredicate();
  private readonly overlayAncestors: Set<Element>;
  private readonly modal = findModalDialog();

  /** If `viewportClip` is set, only content in that region of the viewport is read. */
  constructor(private readonly viewportClip?: BoundingBox) {
    this.overlayAncestors = viewportClip ? findOverlayAncestors(viewportClip) : new Set();
  }

  readElement(element: Element): OutlineNode[] {
    const builder = new OutlineBuilder();
    const parent = getFlatTreeParent(element);
    this.visitElement(element, builder, {
      clip: this.viewportClip,
      hasPointerCursor: !!parent && getComputedStyle(parent).cursor === 'pointer',
      depth: 0,
    });
    return builder.build();
  }

  /** Reads `root`, or only the native modal dialog if one makes the rest of the document inert. */
  readPage(root: Element): OutlineNode[] {
    return this.readElement(this.modal?.matches(':modal') ? this.modal : root);
  }

  private visitElement(element: Element, builder: OutlineBuilder, parentContext: WalkContext): void {
    const tag = element.localName;
    if (tag === 'br') return builder.breakLine();
    if (skippedTags.has(tag)) return;
    let { clip } = parentContext;
    if (clip) {
      const box = element.getBoundingClientRect();
      const isOutsideClip = box.width && box.height && !hasOverlap(box, clip);
      if (isOutsideClip && !this.hasContentInViewport(element, box, clip)) return;
      if (isOutsideClip && getComputedStyle(element).position === 'fixed') clip = this.viewportClip;
      if (box.height && clip && isBoxWithin(box, clip) && element.scrollHeight <= box.height + 2) clip = undefined;
    }
    const visibility = computeVisibility(element);
    if (visibility === 'hidden' || (element.hasAttributes() && this.isBehindModal(element))) return;
    if (parentContext.depth > maxDepth) return builder.addText(` ${element.textContent} `);

    const role = visibility === 'visible' ? getRole(element) : '';
    const style = getComputedStyle(element);
    const { display } = style;
    const isInlineFlow = display === 'inline' || display === 'contents' || display.startsWith('ruby');
    const isInline = isInlineFlow || display.startsWith('inline') || display === 'math';
    const inlineSeparator = isInlineFlow ? '' : ' ';
    const addSeparator = (): void => (isInline ? builder.addText(inlineSeparator) : builder.breakLine());
    const context = { clip, hasPointerCursor: parentContext.hasPointerCursor, depth: parentContext.depth + 1 };

    addSeparator();
    if (isControl(element, role)) this.addControl(element, role, builder, context);
    else if (!this.addLeaf(element, role, builder, parentContext)) {
      context.hasPointerCursor = style.cursor === 'pointer';
      const startsPointerCursor =
        context.hasPointerCursor && !parentContext.hasPointerCursor && !(element as HTMLLabelElement).control;
      const isClickable =
        visibility === 'visible' && tag !== 'body' && (startsPointerCursor || this.hasPointerListener(element));
      const isScroller = !isInlineFlow && style.overflow !== 'visible' && this.applyOverflowClip(element, context);
      const readChildren = (targetBuilder: OutlineBuilder): void =>
        this.visitChildren(element, targetBuilder, context, visibility === 'descendants-only', style);
      if (isClickable || isScroller || this.isStructural(element, role))
        this.addContainer(element, role, builder, readChildren, {
          isClickable,
          startsPointerCursor,
          isScroller,
          isInline,
        });
      else if (role === 'deletion') this.addStrikethrough(builder, readChildren);
      else readChildren(builder);
    }
    addSeparator();
  }

  /** Whether `element`, whose `box` is outside `clip`, still renders content in the viewport. */
  private hasContentInViewport(element: Element, box: DOMRect, clip: BoundingBox): boolean {
    if (this.overlayAncestors.has(element)) return true;
    if (this.viewportClip && hasOverlap(box, this.viewportClip)) return getComputedStyle(element).position === 'fixed';
    return (
      box.bottom <= clip.y &&
      box.top + element.scrollHeight > clip.y + 2 &&
      getComputedStyle(element).overflowY === 'visible'
    );
  }

  /** Pages mark the content behind a modal dialog with `inert` or `aria-hidden`. */
  private isBehindModal(element: Element): boolean {
    if (element.hasAttribute('inert')) return true;
    return (
      !!this.modal &&
      element.getAttribute('aria-hidden') === 'true' &&
      !element.contains(this.modal) &&
      !this.modal.contains(element)
    );
  }

  /** Intersects `context.clip` with `element` if it clips its overflow. Returns whether `element` is scrollable. */
  private applyOverflowClip(element: Element, context: WalkContext): boolean {
    const isScroller = isScrollable(element, 'y') || isScrollable(element, 'x');
    const clipsContent =
      isScroller ||
      (element !== document.body &&
        (element.scrollWidth > element.clientWidth + 50 || element.scrollHeight > element.clientHeight + 50));
    if (this.viewportClip && clipsContent && element.clientHeight > 1)
      context.clip = intersectBoxes(element.getBoundingClientRect(), context.clip ?? this.viewportClip);
    return isScroller;
  }

  private isStructural(element: Element, role: string): boolean {
    if (!role) return false;
    return (
      role === 'heading' ||
      role === 'row' ||
      cellRoles.has(role) ||
      containerRoles.has(role) ||
      (namedContainerRoles.has(role) && !!computeAuthorName(element))
    );
  }

  private visitChildren(
    element: Element,
    builder: OutlineBuilder,
    context: WalkContext,
    isSelfInvisible: boolean,
    style: CSSStyleDeclaration,
  ): void {
    const isTextHidden = isSelfInvisible || (element.localName === 'details' && !element.hasAttribute('open'));
    forEachChild(element, (child) => {
      if (isElement(child)) return this.visitElement(child, builder, context);
      if (isTextHidden || !isText(child)) return;
      const text = context.clip ? clipTextNode(child, context.clip) : child.data;
      if (text.includes('\n') && text.length > 1 && /\S/.test(text) && style.whiteSpaceCollapse !== 'collapse')
        builder.addPreformatted(text);
      else if (text === '\n' && style.whiteSpaceCollapse !== 'collapse') builder.breakLine();
      else builder.addText(text);
    });
    // A hidden checkbox, radio or file input is reported at the position of its label.
    const labelledControl = element.localName === 'label' && (element as HTMLLabelElement).control;
    if (
      labelledControl &&
      computeVisibility(labelledControl) === 'hidden' &&
      labelledControl.matches('[type="checkbox"], [type="radio"], [type="file"]')
    ) {
      builder.addField(toOutlineElement(labelledControl, this.fingerprinter));
    }
  }

  private addControl(element: Element, role: string, builder: OutlineBuilder, context: WalkContext): void {
    const item = toOutlineElement(element, this.fingerprinter, role);
    const hasAriaLabel = element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby');
    const mayHaveExtraContent =
      hasAriaLabel ||
      (element.firstElementChild && element.querySelector(`${controlSelector}, [aria-hidden]:not(svg)`)) ||
      getShadowRoot(element);
    if (mayHaveExtraContent && !element.matches('input, select, textarea, [contenteditable]')) {
      const childBuilder = new OutlineBuilder();
      this.visitChildren(
        element,
        childBuilder,
        { ...context, hasPointerCursor: true },
        false,
        getComputedStyle(element),
      );
      const reportedText = `${item.name} ${item.value}`.toLowerCase();
      const isUnreported = (node: OutlineNode): boolean =>
        typeof node === 'string'
          ? /[\p{L}\p{N}]/u.test(node) && !reportedText.includes(node.toLowerCase())
          : !!node.id || !!node.children?.some(isUnreported);
      const children = childBuilder.build().filter(isUnreported);
      if (children.length) item.children = children;
    }
    if (role === 'link' && !item.children?.some((node) => typeof node !== 'string')) builder.addInline(item);
    else if (fieldRoles.has(role) || element.matches('select, input')) builder.addField(item);
    else builder.addBlock(item);
  }

  /** Adds `element` if it is a leaf, such as a frame, an image or a canvas. Returns false for any other element. */
  private addLeaf(element: Element, role: string, builder: OutlineBuilder, parentContext: WalkContext): boolean {
    if (role === 'iframe') {
      const box = getFrameContentBox(element);
      if (box.width < 4 || box.height < 4) return true;
      const id = getElementId(element);
      this.frames.push(id);
      const visibleBox = this.viewportClip && intersectBoxes(box, parentContext.clip ?? this.viewportClip);
      if (visibleBox) this.clips[id] = { ...visibleBox, x: visibleBox.x - box.x, y: visibleBox.y - box.y };
      builder.addBlock({ role, name: computeAuthorName(element), id });
    } else if (role === 'progressbar' || role === 'meter') {
      builder.addBlock({ role, name: computeAuthorName(element), value: getControlValue(element) });
    } else if (/^(canvas|video|audio)$/.test(element.localName)) {
      builder.addBlock({ role: element.localName, name: computeAuthorName(element), id: getElementId(element) });
    } else if (role === 'img' && !element.querySelector('a, text')) {
      const isClickable =
        (!parentContext.hasPointerCursor && getComputedStyle(element).cursor === 'pointer') ||
        this.hasPointerListener(element);
      const name = computeAuthorName(element);
      if (isClickable) builder.addInline({ ...toOutlineElement(element, this.fingerprinter), role: 'clickable' });
      else if (name) builder.addInline({ role, name });
    } else return false;
    return true;
  }

  private addStrikethrough(builder: OutlineBuilder, readChildren: (targetBuilder: OutlineBuilder) => void): void {
    builder.addText('~~');
    readChildren(builder);
    builder.addText('~~');
  }

  private addContainer(
    element: Element,
    role: string,
    builder: OutlineBuilder,
    readChildren: (targetBuilder: OutlineBuilder) => void,
    {
      isClickable,
      startsPointerCursor,
      isScroller,
      isInline,
    }: { isClickable: boolean; startsPointerCursor: boolean; isScroller: boolean; isInline: boolean },
  ): void {
    const childBuilder = new OutlineBuilder();
    readChildren(childBuilder);
    const children = childBuilder.build();
    const hasStructuralRole = this.isStructural(element, role);
    const fallbackRole = isScroller ? 'scrollable' : 'clickable';
    const item: OutlineElement = { role: hasStructuralRole ? role : fallbackRole, children };

    if (isClickable && !containerRoles.has(role)) {
      const isShortText =
        children.every((node) => typeof node === 'string' || node.role === 'img') &&
        collapseWhitespace(element.textContent).length <= maxClickableTextLength;
      // A listener on a large container is assumed to be event delegation for its descendants.
      if (isShortText || startsPointerCursor || role === 'row' || role === 'listitem' || !children.some(hasControl)) {
        const { name, id, fingerprint, states } = toOutlineElement(element, this.fingerprinter);
        if (!isShortText || hasStructuralRole || isScroller || children.length > 1)
          Object.assign(item, { id, fingerprint, states });
        else if (!children.length && (!hasArea(element) || (!name && !startsPointerCursor))) return;
        else {
          const clickableItem = { role: 'clickable', name, id, fingerprint, states };
          return isInline ? builder.addInline(clickableItem) : builder.addBlock(clickableItem);
        }
      }
    }
    if (isScroller) {
      item.states = [formatScrollPosition(element)];
      if (isVirtualizedList(element)) item.states.push('virtual: only rows near the screen exist');
    }
    if (isScroller || targetableRoles.has(role)) item.id = getElementId(element);
    if (!item.id && !hasStructuralRole)
      return children.forEach((node) =>
        typeof node === 'string' ? builder.addPreformatted(`${node}\n`) : builder.addBlock(node),
      );
    if (!children.length && !cellRoles.has(role)) return;
    this.annotateContainer(element, item);
    builder.addBlock(item);
  }

  private annotateContainer(element: Element, item: OutlineElement): void {
    const { role } = item;
    if (role === 'row') {
      // A plain-text cell is sent as a string, since cells are most of the outline of a table with thousands of rows.
      item.children = item.children?.map((cell) =>
        typeof cell !== 'string' && cellRoles.has(cell.role) && !cell.id && (cell.children?.length ?? 0) <= 1
          ? (cell.children?.[0] ?? '')
          : cell,
      );
      if (element.getAttribute('aria-selected') === 'true') item.states = ['selected'];
    } else if (role === 'heading') item.level = Number(element.getAttribute('aria-level') ?? element.localName[1]) || 2;
    else if (!cellRoles.has(role) && role !== 'clickable') item.name = computeAuthorName(element) || undefined;
    if (role.endsWith('dialog') && element.matches(':modal, [aria-modal="true"]'))
      item.states = [...(item.states ?? []), 'modal'];
    const rowCount = role.endsWith('grid') || role === 'table' ? Number(element.getAttribute('aria-rowcount')) : 0;
    if (rowCount > 0) item.states = [...(item.states ?? []), `${rowCount} rows`];
  }
}

function hasControl(node: OutlineNode): boolean {
  return typeof node !== 'string' && (!!node.id || !!node.children?.some(hasControl));
}

function hasArea(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width > 2 && height > 2;
}

function formatScrollPosition(element: Element): string {
  const { x, y, maxX, maxY } = getScrollState(element);
  return [isScrollable(element, 'y') && `y ${y}/${maxY}`, isScrollable(element, 'x') && `x ${x}/${maxX}`]
    .filter(Boolean)
    .join(' ');
}
