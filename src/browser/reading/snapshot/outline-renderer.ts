import { LanyardError } from '../../../protocol/rpc/errors.ts';
import {
  cellRoles,
  type OutlineElement,
  type ElementMatch,
  type OutlineNode,
} from '../../../protocol/messages/outline.ts';
import { escapePageText, quotePageText } from './escape-page-text.ts';
import type { DocumentHandle, RefRegistry } from '../targets/ref-registry.ts';

const roleAbbreviations: Record<string, string | undefined> = {
  navigation: 'nav',
  banner: 'header',
  contentinfo: 'footer',
  complementary: 'aside',
};
/** A table row that contains one of these roles is a layout row, and is rendered as separate lines. */
const blockRoles = new Set(['table', 'grid', 'row', 'heading', 'iframe', 'dialog', 'scrollable', 'navigation', 'form']);

/** A document's nodes, with the content of its frames by element id. */
export interface OutlineSource {
  doc: DocumentHandle;
  getFrameContent(id: number): { source: OutlineSource; nodes: OutlineNode[] } | LanyardError | undefined;
}

export function formatUnreadableFrame(failure: LanyardError): string {
  const reasonsByCode: Record<string, string | undefined> = {
    NOT_ALLOWED: 'outside the lease',
    BLOCKED_URL: 'blocked',
    NAVIGATION_FAILED: 'it did not load',
    TIMEOUT: 'it does not answer',
  };
  return `(cannot be read${reasonsByCode[failure.code] ? `: ${reasonsByCode[failure.code]}` : ''})`;
}

/** Formats `item` without its children, such as `textbox "Email" e5 = "a@b.c" required`. */
export function formatOutlineElement(item: OutlineElement, doc: DocumentHandle, refs: RefRegistry): string {
  const { role, name, id, value, states } = item;
  let text = roleAbbreviations[role] ?? role;
  if (name) text += ` ${quotePageText(name)}`;
  if (id) text += ` ${refs.issueRef(doc, item)}`;
  if (value) text += ` = ${quotePageText(value)}`;
  return text + formatStates(states);
}

/** States can contain page text: option labels, a validation message, the value of `aria-sort`. */
function formatStates(states: string[] = []): string {
  return states.map((state) => ` ${escapePageText(state)}`).join('');
}

export function formatMatch({ item, context }: ElementMatch, doc: DocumentHandle, refs: RefRegistry): string {
  return `${formatOutlineElement(item, doc, refs)}${context && ` in ${context}`}${doc.frameElement ? ' (in a frame)' : ''}`;
}

function hasBlockContent(node: OutlineNode): boolean {
  return typeof node !== 'string' && (blockRoles.has(node.role) || !!node.children?.some(hasBlockContent));
}

/** Renders outlines as text, and issues refs for the rendered elements. */
export class OutlineRenderer {
  private readonly lines: string[] = [];

  constructor(private readonly refs: RefRegistry) {}

  addNodes(nodes: OutlineNode[], source: OutlineSource, indent = ''): this {
    for (const node of nodes) {
      if (typeof node === 'string') {
        if (node) this.lines.push(indent + escapePageText(node));
      } else this.addElement(node, source, indent);
    }
    return this;
  }

  toString(): string {
    return this.lines.join('\n');
  }

  private addElement(item: OutlineElement, source: OutlineSource, indent: string): void {
    const { role, children = [] } = item;
    const addLine = (text: string): void => void this.lines.push(indent + text);
    const childIndent = `${indent.replace(/\S/g, ' ')} `;
    if (role === 'line' || (role === 'link' && children.every((child) => typeof child === 'string')))
      return addLine(this.renderInline(item, source));
    if (role === 'heading' && !children.some(hasBlockContent)) return addLine(this.renderInline(item, source));
    if (role === 'row' && !children.some(hasBlockContent)) return addLine(this.renderInline(item, source));
    if ((role === 'row' || cellRoles.has(role)) && !item.id) return void this.addNodes(children, source, indent);

    const frame = role === 'iframe' ? source.getFrameContent(item.id ?? 0) : undefined;
    // The name of a dialog or section usually repeats its first child, the heading, which is then omitted.
    const [firstChild] = children;
    const isNameRepeated =
      typeof firstChild === 'string'
        ? firstChild === item.name
        : firstChild?.role === 'heading' && firstChild.children?.[0] === item.name;
    const elementText = formatOutlineElement(item, source.doc, this.refs);
    const remainingChildren = isNameRepeated && item.name ? children.slice(1) : children;
    if (frame instanceof LanyardError) return addLine(`${elementText} ${formatUnreadableFrame(frame)}`);
    if (remainingChildren.length === 1 && typeof remainingChildren[0] === 'string')
      return addLine(`${elementText}: ${escapePageText(remainingChildren[0])}`);
    addLine(elementText);
    if (frame) this.addNodes(frame.nodes, frame.source, childIndent);
    else this.addNodes(remainingChildren, source, childIndent);
  }

  private renderInline(node: OutlineNode, source: OutlineSource): string {
    if (typeof node === 'string') return escapePageText(node);
    const { role, name = '', id, states, children = [] } = node;
    const formatRefAndStates = (): string =>
      `${id ? ` ${this.refs.issueRef(source.doc, node)}` : ''}${formatStates(states)}`;
    const renderChildren = (separator: string): string =>
      children.map((child) => this.renderInline(child, source)).join(separator);
    if (role === 'line') return this.renderTextRun(children, source);
    if (role === 'heading')
      return `${'#'.repeat(Math.min(6, node.level ?? 2))} ${renderChildren(' ')}${formatRefAndStates()}`;
    if (role === 'row') return `${renderChildren(' | ')}${id || states ? ` | row${formatRefAndStates()}` : ''}`;
    if (cellRoles.has(role)) return `${renderChildren(' ')}${formatRefAndStates()}`;
    const elementText =
      role === 'link'
        ? `[${escapePageText(name)}${formatRefAndStates()}]`
        : formatOutlineElement(node, source.doc, this.refs);
    return children.length ? `${elementText} ${renderChildren(' ')}` : elementText;
  }

  /** Links have their own brackets. Other elements are bracketed here to delimit them from the adjacent text. */
  private renderTextRun(nodes: OutlineNode[], source: OutlineSource): string {
    return nodes
      .map((node) =>
        typeof node === 'string' || node.role === 'link'
          ? this.renderInline(node, source)
          : `[${this.renderInline(node, source)}]`,
      )
      .join('');
  }
}
