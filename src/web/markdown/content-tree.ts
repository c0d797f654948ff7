import { type DefaultTreeAdapterTypes as Parsed, defaultTreeAdapter, parse, parseFragment } from 'parse5';
import { LanyardError } from '../../protocol/rpc/errors.ts';

/** The parser's cost per tag grows with nesting depth. Chrome's HTML parser limits the depth to 512. */
const maxDepth = 1000;

export interface ContentElement {
  /** The tag name, or the tag equivalent to the element's ARIA role. */
  tag: string;
  attributes: Record<string, string | undefined>;
  children: ContentNode[];
  /** The number of non-whitespace characters in the subtree. */
  textLength: number;
  /** The part of `textLength` that is inside links. */
  linkTextLength: number;
  /** The part of `textLength` that is inside paragraphs with at least 60 non-link characters. */
  proseLength: number;
  hasBlockDescendant: boolean;
}

export type ContentNode = ContentElement | string;

/** The rendered content of an HTML document, and its metadata. */
export interface ContentTree {
  root: ContentElement;
  title: string;
  baseHref?: string;
  ids: Set<string>;
  hasScript: boolean;
  hasPasswordField: boolean;
}

const createTagSet = (tagList: string) => new Set(tagList.split(/\s+/));
const nonRenderedTags = createTagSet(
  'script style link meta base title noembed noframes iframe datalist rp audio video',
);
const blockTags =
  createTagSet(`address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption
  figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre search section summary table
  tbody td tfoot th thead tr ul`);
const tagsByRole = new Map(
  Object.entries({
    main: 'main',
    navigation: 'nav',
    complementary: 'aside',
    table: 'table',
    grid: 'table',
    treegrid: 'table',
    row: 'tr',
    cell: 'td',
    gridcell: 'td',
    rowheader: 'td',
    columnheader: 'th',
    list: 'ul',
    listitem: 'li',
  }),
);

export const isBlock = (node: ContentNode) => typeof node !== 'string' && blockTags.has(node.tag);

export function createContentElement(
  tag: string,
  attributes: ContentElement['attributes'],
  children: ContentNode[],
): ContentElement {
  const element = {
    tag,
    attributes,
    children,
    textLength: 0,
    linkTextLength: 0,
    proseLength: 0,
    hasBlockDescendant: false,
  };
  for (const child of children) {
    if (typeof child === 'string') {
      element.textLength += child.replace(/\s+/g, '').length;
      continue;
    }
    element.textLength += child.textLength;
    element.linkTextLength += child.linkTextLength;
    element.proseLength += child.proseLength;
    element.hasBlockDescendant ||= child.hasBlockDescendant || isBlock(child);
  }
  if (tag === 'a' && attributes.href) element.linkTextLength = element.textLength;
  if (tag === 'p' && element.textLength - element.linkTextLength >= 60) element.proseLength = element.textLength;
  return element;
}

/** Returns the outermost descendants of `parent` that satisfy `predicate`, in document order. */
export function findOutermostElements(
  parent: ContentElement,
  predicate: (element: ContentElement) => boolean,
  matches: ContentElement[] = [],
): ContentElement[] {
  for (const child of parent.children) {
    if (typeof child === 'string') continue;
    if (predicate(child)) matches.push(child);
    else findOutermostElements(child, predicate, matches);
  }
  return matches;
}

export function getTextContent(node: ContentNode): string {
  return typeof node === 'string' ? node : node.children.map(getTextContent).join('');
}

export function parseContentTree(html: string, { isFragment }: { isFragment: boolean }): ContentTree {
  const metadata: Omit<ContentTree, 'root'> = { title: '', ids: new Set(), hasScript: false, hasPasswordField: false };

  function convertNode(node: Parsed.ChildNode): ContentNode[] {
    if (defaultTreeAdapter.isTextNode(node)) return [node.value];
    if (!defaultTreeAdapter.isElementNode(node)) return [];
    const { tagName } = node;
    const attributes: ContentElement['attributes'] = Object.fromEntries(
      node.attrs.map(({ name, value }) => [name, value]),
    );
    if (attributes.id) metadata.ids.add(attributes.id);
    if (tagName === 'title') metadata.title ||= node.childNodes.flatMap(convertNode).map(getTextContent).join('');
    if (tagName === 'base') metadata.baseHref ??= attributes.href;
    if (tagName === 'script') metadata.hasScript = true;
    if (nonRenderedTags.has(tagName) || isHidden(tagName, attributes)) return [];
    if (tagName === 'input' && attributes.type?.toLowerCase() === 'password') metadata.hasPasswordField = true;
    if (tagName === 'svg') return attributes['aria-label'] ? [` ${attributes['aria-label']} `] : [];
    const { childNodes } = 'content' in node && attributes.shadowrootmode ? node.content : node;
    return [createContentElement(getEffectiveTag(tagName, attributes), attributes, childNodes.flatMap(convertNode))];
  }

  const children = parseHtml(html, isFragment).childNodes.flatMap(convertNode);
  return { ...metadata, root: createContentElement('div', {}, children) };
}

function parseHtml(html: string, isFragment: boolean): Parsed.ParentNode {
  let depth = 0;
  const treeAdapter = {
    ...defaultTreeAdapter,
    onItemPop: () => depth--,
    onItemPush() {
      if (++depth <= maxDepth) return;
      throw new LanyardError('TOO_LARGE', `The page nests elements more than ${maxDepth} deep.`, {
        remedy: 'Read a part of it.',
      });
    },
  };
  const options = { treeAdapter, scriptingEnabled: false };
  return isFragment ? parseFragment(html, options) : parse(html, options);
}

function getEffectiveTag(
  tagName: string,
  { role = '', 'aria-level': level = '' }: ContentElement['attributes'],
): string {
  if (tagName === 'a' || tagName === 'ol') return tagName;
  if (role === 'heading') return /^[1-6]$/.test(level) ? `h${level}` : 'h2';
  return tagsByRole.get(role) ?? tagName;
}

function isHidden(
  tagName: string,
  { hidden, open, id = '', style = '', class: className = '' }: ContentElement['attributes'],
) {
  // Treated as visible: a page that is hidden until its script runs, and React's streamed segments (id "S:1").
  if (tagName === 'html' || tagName === 'body' || id.startsWith('S:')) return false;
  if (tagName === 'dialog' && open === undefined) return true;
  // KaTeX emits each formula twice: as MathML, and as glyphs in this element.
  if (className === 'katex-html') return true;
  return (hidden !== undefined && hidden !== 'until-found') || /display\s*:\s*none/i.test(style);
}
