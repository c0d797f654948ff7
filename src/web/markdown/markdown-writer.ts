import { getNonRowContent, isDataTable, renderTable } from './table.ts';
import {
  type ContentElement,
  findOutermostElements,
  isBlock,
  type ContentNode,
  getTextContent,
} from './content-tree.ts';

/** Returns the absolute URL for `reference`, an `href` or `src` value, or undefined if it should be omitted. */
export type UrlResolver = (reference: string | undefined) => string | undefined;

const emphasisMarkers = new Map(
  Object.entries({ b: '**', strong: '**', i: '*', em: '*', s: '~~', del: '~~', strike: '~~' }),
);
const controlTags = new Set(['button', 'label', 'textarea', 'time']);

export class MarkdownWriter {
  constructor(private readonly resolveUrl: UrlResolver) {}

  /** Appends the Markdown blocks for `nodes` (paragraphs, headings, lists and others) to `output`, and returns it. */
  renderBlocks(nodes: ContentNode[], output: string[] = []): string[] {
    let inlineText = '';
    const flushParagraph = () => {
      const lines = inlineText.split('\n').map((line) => escapeLineStart(collapseWhitespace(line)));
      const paragraph = lines.join('\n').replace(/\n{3,}/g, '\n\n');
      if (paragraph.trim()) output.push(paragraph.trim());
      inlineText = '';
    };
    for (const node of nodes) {
      if (typeof node === 'string' || !(isBlock(node) || node.hasBlockDescendant) || isCardLink(node)) {
        inlineText += this.renderInline(node);
        continue;
      }
      flushParagraph();
      this.renderBlock(node, output);
    }
    flushParagraph();
    return output;
  }

  private renderBlock(node: ContentElement, output: string[]): void {
    const { tag, children } = node;
    const appendBlock = (text: string | undefined, prefix = '') => {
      if (text) output.push(prefix + text);
    };
    if (/^h[1-6]$/.test(tag) && node.textLength < 500)
      return appendBlock(this.renderLine(node), `${'#'.repeat(Number(tag[1]))} `);
    if (tag === 'hr') return appendBlock('---');
    if (tag === 'pre') return appendBlock(renderCodeBlock(node));
    if (tag === 'ul' || tag === 'ol' || tag === 'menu') return appendBlock(this.renderList(node));
    if (tag === 'blockquote')
      return appendBlock(this.renderBlocks(children).join('\n\n').replaceAll('\n', '\n> '), '> ');
    if (
      tag === 'tr' &&
      node.textLength < 500 &&
      !findOutermostElements(node, (descendant) => ['pre', 'table'].includes(descendant.tag)).length
    ) {
      return appendBlock(escapeLineStart(this.renderLine(node)));
    }
    if (tag === 'table' && isDataTable(node)) {
      this.renderBlocks(getNonRowContent(node), output);
      return appendBlock(renderTable(node, (cell) => this.renderLine(cell)));
    }
    this.renderBlocks(children, output);
    const url = tag === 'a' && this.resolveUrl(node.attributes.href);
    if (url) appendBlock(`<${url}>`);
  }

  private renderList({ tag, attributes, children }: ContentElement): string {
    const step = 'reversed' in attributes ? -1 : 1;
    const parseItemNumber = (text = ''): number | undefined =>
      /^\s*-?\d/.test(text) ? Number.parseInt(text) : undefined;
    const itemCount = children.filter((child) => typeof child !== 'string' && child.tag === 'li').length;
    const defaultStart = step < 0 ? itemCount : 1;
    let itemNumber = (parseItemNumber(attributes.start) ?? defaultStart) - step;
    let indent = '';
    const items = children.flatMap((child) => {
      if (typeof child !== 'string' && child.tag === 'li')
        itemNumber = parseItemNumber(child.attributes.value) ?? itemNumber + step;
      const text = this.renderBlocks([child]).join('\n');
      if (!text) return [];
      const isSublist = typeof child !== 'string' && (child.tag === 'ul' || child.tag === 'ol');
      const itemMarker = tag === 'ol' ? `${itemNumber}. ` : '- ';
      const marker = isSublist ? indent : itemMarker;
      indent = ' '.repeat(marker.length);
      return marker + text.replaceAll('\n', `\n${indent}`);
    });
    return items.join('\n');
  }

  private renderLine(node: ContentElement): string {
    return collapseWhitespace(this.renderChildren(node));
  }

  private renderChildren({ children }: ContentElement): string {
    return children.map((child) => this.renderInline(child)).join('');
  }

  private renderInline(node: ContentNode): string {
    if (typeof node === 'string') return escapeText(node);
    const { tag, attributes } = node;
    switch (tag) {
      case 'br':
        return '\n';
      case 'a':
        return this.renderLink(node);
      case 'img':
        return this.renderImage(node);
      case 'code':
      case 'kbd':
      case 'samp':
      case 'tt':
        return findOutermostElements(node, (descendant) => descendant.tag === 'a').length > 0
          ? this.renderChildren(node)
          : renderCodeSpan(getTextContent(node));
      case 'sup':
        return node.linkTextLength > 0
          ? this.renderChildren(node)
          : wrapTrimmedText(this.renderChildren(node), (text) => `^${text}`);
      case 'math':
        return renderFormula(node);
      case 'input':
        return ` ${renderInputValue(attributes)} `;
      case 'select':
        return ` ${escapeText(getSelectedOptionsText(node))} `;
    }
    const text = this.renderChildren(node);
    const marker = emphasisMarkers.get(tag);
    if (marker)
      return wrapTrimmedText(text, (trimmedText) =>
        trimmedText.includes('\n') ? trimmedText : marker + trimmedText + marker,
      );
    if (tag === 'li') return ` • ${text} `;
    return isBlock(node) || controlTags.has(tag) ? ` ${text} ` : text;
  }

  private renderLink(node: ContentElement): string {
    const { href, title, 'aria-label': name = title ?? '' } = node.attributes;
    const url = this.resolveUrl(href);
    const text = this.renderChildren(node);
    if (!url) return /^\s*[#¶§^↩]\s*$/.test(text) ? ' ' : text;
    const label = text.trim() ? text : escapeText(name);
    const link = wrapTrimmedText(
      label,
      (trimmedText) => `[${escapeStrayBrackets(collapseWhitespace(trimmedText))}](${formatLinkDestination(url)})`,
    );
    return node.hasBlockDescendant ? `\n${link}\n` : link;
  }

  /** An image without `alt` text is omitted. */
  private renderImage({ attributes }: ContentElement): string {
    const alt = collapseWhitespace(escapeText(attributes.alt ?? ''));
    const url = this.resolveUrl(attributes.src) ?? this.resolveUrl(attributes['data-src']);
    return alt && url ? `![${escapeStrayBrackets(alt)}](${formatLinkDestination(url)})` : alt;
  }
}

/** A short link is rendered inline even if it contains block elements. */
function isCardLink({ tag, textLength }: ContentElement): boolean {
  return tag === 'a' && textLength < 300;
}

function collapseWhitespace(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Applies `wrap` to the trimmed `text`, and keeps the leading and trailing whitespace outside the result. */
function wrapTrimmedText(text: string, wrap: (trimmedText: string) => string): string {
  const trimmedText = text.trim();
  if (!trimmedText) return text;
  return text.slice(0, text.length - text.trimStart().length) + wrap(trimmedText) + text.slice(text.trimEnd().length);
}

/** Markdown characters inside a word are not escaped: a backslash would hide a token from redaction and search. */
function escapeText(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/(?<=^| )(?:[*_`]|~(?=~))(?! )|<(?=[a-z/!?])|(?<=\])\(|\\(?=[<(])/gi, '\\$&');
}

function escapeLineStart(line: string): string {
  return line.replace(/^(?:#{1,6} |[-+*] |>|[-=]+$)/, '\\$&').replace(/^(\d+)([.)] )/, '$1\\$2');
}

function escapeStrayBrackets(label: string): string {
  return /[[\]]/.test(label.replace(/\[[^[\]]*\]/g, '')) ? label.replace(/[[\]]/g, '\\$&') : label;
}

function formatLinkDestination(url: string): string {
  return /[() ]/.test(url.replace(/\([^()]*\)/g, '')) ? `<${url}>` : url;
}

function createCodeFence(code: string, minLength: number): string {
  const backtickRuns: string[] = code.match(/`+/g) ?? [];
  return '`'.repeat(backtickRuns.reduce((length, backtickRun) => Math.max(length, backtickRun.length + 1), minLength));
}

function renderCodeSpan(text: string): string {
  const fence = createCodeFence(text, 1);
  const padding = fence.length > 1 ? ' ' : '';
  return wrapTrimmedText(text.replace(/\s+/g, ' '), (code) => fence + padding + code + padding + fence);
}

function renderCodeBlock(pre: ContentElement): string | undefined {
  const chunks: string[] = [];
  const collectText = (node: ContentNode): void => {
    if (typeof node === 'string') return void chunks.push(node);
    if (node.tag === 'button') return;
    node.children.forEach(collectText);
    const shouldEndLine = isBlock(node) && node.tag !== 'td' && !chunks.at(-1)?.endsWith('\n');
    if (node.tag === 'br' || shouldEndLine) chunks.push('\n');
  };
  collectText(pre);
  const code = chunks.join('').trimEnd().replace(/^\n+/, '');
  if (!code) return undefined;
  const classNames = [pre, ...findOutermostElements(pre, ({ tag }) => tag === 'code')]
    .map(({ attributes }) => attributes.class)
    .join(' ');
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(classNames)?.[1] ?? '';
  const fence = createCodeFence(code, 3);
  return `${fence}${language}\n${code}\n${fence}`;
}

function renderFormula(math: ContentElement): string {
  const [source] = findOutermostElements(math, ({ attributes }) => attributes.encoding === 'application/x-tex');
  const tex = source ? getTextContent(source) : math.attributes.alttext;
  return tex ? `$${escapeText(tex).trim()}$` : escapeText(getTextContent(math));
}

function renderInputValue({ type = '', value = '', checked }: ContentElement['attributes']): string {
  if (/^(checkbox|radio)$/i.test(type)) return checked === undefined ? '[ ]' : '[x]';
  return /^(hidden|password)$/i.test(type) ? '' : escapeText(value);
}

function getSelectedOptionsText(select: ContentElement): string {
  const options = findOutermostElements(select, ({ tag }) => tag === 'option');
  const selectedOptions = options.filter(({ attributes }) => attributes.selected !== undefined);
  return (selectedOptions.length > 0 ? selectedOptions : options.slice(0, 1)).map(getTextContent).join(', ');
}
