import type { HtmlConversionInput, MarkdownDocument } from '../conversion-jobs.ts';
import { extractMainContent } from './main-content.ts';
import { parseContentTree, type ContentTree } from './content-tree.ts';
import { MarkdownWriter, type UrlResolver } from './markdown-writer.ts';

/** A page with less text than these limits is classified as an application shell or a sign-in form. */
const maxAppShellTextLength = 200;
const maxSignInTextLength = 1000;

export function convertHtml({ html, url, shouldConvertAll = false }: HtmlConversionInput): MarkdownDocument {
  const tree = parseContentTree(html, { isFragment: shouldConvertAll });
  const content = shouldConvertAll ? tree.root : extractMainContent(tree.root);
  const markdown = new MarkdownWriter(createUrlResolver(tree, url)).renderBlocks([content]).join('\n\n');
  const title = tree.title.replace(/\s+/g, ' ').trim();
  const result: MarkdownDocument = { title, markdown, omittedCharCount: tree.root.textLength - content.textLength };
  if (tree.hasPasswordField && content.textLength < maxSignInTextLength) result.requirement = 'sign-in';
  else if (tree.hasScript && content.textLength < maxAppShellTextLength) result.requirement = 'script';
  return result;
}

function createUrlResolver({ baseHref = '', ids }: ContentTree, pageUrl: string): UrlResolver {
  const baseUrl = (URL.parse(baseHref, pageUrl) ?? URL.parse(pageUrl))?.href;
  return (reference) => {
    // Links to an anchor in the page are omitted. A client-side route such as "#/inbox/7" is kept.
    if (!reference || reference === '#' || (reference.startsWith('#') && ids.has(reference.slice(1)))) return undefined;
    const url = URL.parse(reference, baseUrl);
    if (!url || !/^(https?|mailto|tel|ftp):$/.test(url.protocol)) return undefined;
    return url.href.replace(/[<>]/g, encodeURIComponent);
  };
}
