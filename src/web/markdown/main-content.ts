import { type ContentElement, createContentElement, findOutermostElements } from './content-tree.ts';

const boilerplateRoles = new Set(['banner', 'contentinfo', 'search', 'menubar']);
const sectionTags = new Set(['article', 'main', 'section', 'aside', 'dialog', 'table', 'li', 'blockquote']);
const boilerplateNamePattern = /(^|[\s_-])(nav|navbar|navigation|menu|breadcrumbs?|footer|masthead|skip)($|[\s_-])/i;
const clutterNamePattern =
  /(^|[\s_-])(ads?|advert\w*|share|sharing|sharetools?|social|newsletter|promo|cookies?|consent|(tool|top|meta)bar|editsection|noprint|nocontent)($|[\s_-])/i;
const linkListNamePattern = /(^|[\s_-])(related|recommended|popular|trending|sidebar|toc|tags|catlinks)($|[\s_-])/i;

const getNonLinkTextLength = ({ textLength, linkTextLength }: ContentElement) => textLength - linkTextLength;
const isLinkList = ({ textLength, linkTextLength }: ContentElement) => linkTextLength > textLength / 2;
const getIdAndClasses = ({ attributes }: ContentElement) => `${attributes.id ?? ''} ${attributes.class ?? ''}`;

/**
 * Removes known boilerplate from `root` and keeps the rest. Selecting the highest-scoring block instead, as article
 * extractors do, would lose the rows of an inbox or a dashboard.
 */
export function extractMainContent(root: ContentElement): ContentElement {
  const page = removeBoilerplate(root, getNonLinkTextLength(root), false);
  const main = createContentElement('div', {}, findOutermostElements(page, isMain));
  const content = main.textLength > 0 && getNonLinkTextLength(main) >= getNonLinkTextLength(page) / 10 ? main : page;
  const isArticle = content.proseLength >= 500 && content.proseLength >= content.textLength / 4;
  const trimmed = isArticle ? removeClutter(content, content) : content;
  // If over 40% of the text matched as clutter, it is probably application rows with coincidental class names.
  const retainedContent = trimmed.textLength < content.textLength * 0.6 ? content : trimmed;
  const notices =
    content === main ? findOutermostElements(page, (node) => isMain(node) || isNotice(node, isArticle)) : [];
  const result = createContentElement('div', {}, [retainedContent, ...notices.filter((node) => !isMain(node))]);
  return result.textLength > 0 ? result : root;
}

function isMain({ tag }: ContentElement): boolean {
  return tag === 'main';
}

/** Roles are ignored if `isArticle`, because articles often contain dialogs that only a style sheet hides. */
function isNotice({ tag, attributes }: ContentElement, isArticle: boolean): boolean {
  if (tag === 'dialog' || attributes['aria-modal'] === 'true') return true;
  return !isArticle && ['dialog', 'alertdialog', 'alert', 'status'].includes(attributes.role ?? '');
}

function removeBoilerplate(parent: ContentElement, pageTextLength: number, isInSection: boolean): ContentElement {
  const children = parent.children.flatMap<ContentElement | string>((child) => {
    if (typeof child === 'string') return child;
    if (isBoilerplate(child, isInSection) && !hasMainContent(child, pageTextLength)) return [];
    return removeBoilerplate(child, pageTextLength, isInSection || sectionTags.has(child.tag));
  });
  return createContentElement(parent.tag, parent.attributes, children);
}

function isBoilerplate(node: ContentElement, isInSection: boolean): boolean {
  if (node.tag === 'nav' || node.tag === 'search' || boilerplateRoles.has(node.attributes.role ?? '')) return true;
  if (isInSection || !node.hasBlockDescendant || sectionTags.has(node.tag))
    return !isInSection && isHeaderOrFooter(node);
  return (
    isHeaderOrFooter(node) ||
    (isLinkList(node) && node.proseLength === 0 && boilerplateNamePattern.test(getIdAndClasses(node)))
  );
}

function isHeaderOrFooter(node: ContentElement): boolean {
  if (node.tag === 'header')
    return findOutermostElements(node, ({ tag, linkTextLength }) => tag === 'h1' && linkTextLength === 0).length === 0;
  return node.tag === 'footer';
}

/** An unclosed `<nav>` or `<header>` contains the rest of the page. */
function hasMainContent(node: ContentElement, pageTextLength: number): boolean {
  return (
    (getNonLinkTextLength(node) > pageTextLength / 2 && getNonLinkTextLength(node) > 200) ||
    findOutermostElements(node, isMain).length > 0
  );
}

function removeClutter(parent: ContentElement, article: ContentElement): ContentElement {
  if (['pre', 'table', 'p'].includes(parent.tag)) return parent;
  const children = parent.children.flatMap<ContentElement | string>((child) => {
    if (typeof child === 'string') return child;
    return isClutter(child, article) ? [] : removeClutter(child, article);
  });
  return createContentElement(parent.tag, parent.attributes, children);
}

function isClutter(node: ContentElement, article: ContentElement): boolean {
  const hasSubstantialProse = node.proseLength > Math.min(200, article.proseLength / 10);
  const isLargePartOfArticle = getNonLinkTextLength(node) > getNonLinkTextLength(article) / 4;
  if (hasSubstantialProse || isLargePartOfArticle) return false;
  // Only classes are matched, because an id is often generated from a heading, as in "social-media".
  const className = node.attributes.class ?? '';
  return (
    clutterNamePattern.test(className) ||
    (isLinkList(node) && (node.tag === 'aside' || linkListNamePattern.test(className)))
  );
}
