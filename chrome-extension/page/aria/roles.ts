import { getFlatTreeParent } from '../dom/flat-tree.ts';

const ariaRoles = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid gridcell group
  heading image img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
  menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio radiogroup
  region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript
  superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid
  treeitem`.split(/\s+/),
);

export const textFieldRoles = new Set(['textbox', 'searchbox', 'combobox', 'spinbutton']);
export const toggleRoles = new Set(['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio']);
export const menuItemRoles = new Set(['menuitem', 'menuitemcheckbox', 'menuitemradio']);
export const fieldRoles = new Set([...textFieldRoles, 'slider', 'checkbox', 'radio', 'switch']);
export const controlRoles = new Set([...fieldRoles, ...menuItemRoles, 'link', 'button', 'option', 'tab', 'treeitem']);
/** Roles that contribute their value, and not their content, to the accessible name of an ancestor. */
export const valueRoles = new Set([...textFieldRoles, 'listbox', 'slider', 'progressbar', 'meter']);

/** Returns a selector list for the elements whose `role` attribute is one of `roles`. */
export function createRoleSelector(roles: string[]): string {
  return roles.map((role) => `[role="${role}"]`).join();
}

function indexRolesByTag(tagsByRole: Record<string, string>): Map<string, string> {
  return new Map(Object.entries(tagsByRole).flatMap(([role, tags]) => tags.split(' ').map((tag) => [tag, role])));
}

const tagRoles = indexRolesByTag({
  article: 'article',
  blockquote: 'blockquote',
  button: 'button summary',
  caption: 'caption',
  code: 'code',
  complementary: 'aside',
  definition: 'dd',
  deletion: 'del s',
  dialog: 'dialog',
  emphasis: 'em',
  figure: 'figure',
  form: 'form',
  group: 'address details fieldset hgroup optgroup',
  heading: 'h1 h2 h3 h4 h5 h6',
  iframe: 'iframe frame',
  insertion: 'ins',
  list: 'menu ol ul',
  listbox: 'datalist',
  listitem: 'li',
  main: 'main',
  mark: 'mark',
  math: 'math',
  meter: 'meter',
  navigation: 'nav',
  option: 'option',
  paragraph: 'p',
  progressbar: 'progress',
  row: 'tr',
  rowgroup: 'tbody tfoot thead',
  search: 'search',
  separator: 'hr',
  status: 'output',
  strong: 'strong',
  subscript: 'sub',
  superscript: 'sup',
  table: 'table',
  term: 'dfn dt',
  textbox: 'textarea',
  time: 'time',
  cell: 'td',
});

const inputRoles = indexRolesByTag({
  '': 'hidden',
  button: 'button color file image reset submit',
  checkbox: 'checkbox',
  radio: 'radio',
  slider: 'range',
  spinbutton: 'number',
});

const focusableSelector = 'a[href], button, input, select, textarea, summary, [tabindex]';
const sectioningSelector = 'article, aside, main, nav, section';

/** Returns the ARIA role of `element`, or '' if it has no semantic role. */
export function getRole(element: Element): string {
  const role = getExplicitRole(element);
  // ARIA ignores a presentational role on a focusable element.
  if (role === 'none' || role === 'presentation')
    return element.matches(focusableSelector) ? getImplicitRole(element) : '';
  if (!role || role === 'generic') return getImplicitRole(element);
  return role === 'image' ? 'img' : role;
}

function getExplicitRole(element: Element): string | undefined {
  const tokens = element.getAttribute('role')?.toLowerCase();
  if (!tokens) return undefined;
  return ariaRoles.has(tokens) ? tokens : tokens.split(/\s+/).find((token) => ariaRoles.has(token));
}

function getImplicitRole(element: Element): string {
  if (isEditingHost(element)) return 'textbox';
  const tag = element.localName;
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : '';
    case 'input':
      return getInputRole(element as HTMLInputElement);
    case 'select': {
      const { multiple, size } = element as HTMLSelectElement;
      return multiple || size > 1 ? 'listbox' : 'combobox';
    }
    case 'img':
      return element.getAttribute('alt') === '' && !hasAriaName(element) ? '' : 'img';
    case 'svg':
      return hasAriaName(element) || element.firstElementChild?.localName === 'title' ? 'img' : '';
    case 'section':
      return hasAriaName(element) ? 'region' : '';
    case 'header':
      return element.closest(sectioningSelector) ? '' : 'banner';
    case 'footer':
      return element.closest(sectioningSelector) ? '' : 'contentinfo';
    case 'th':
      return getHeaderCellRole(element);
    default:
      return tagRoles.get(tag) ?? '';
  }
}

function getInputRole(input: HTMLInputElement): string {
  const { type } = input;
  if (type === 'checkbox' && input.hasAttribute('switch')) return 'switch';
  const role = inputRoles.get(type);
  if (role !== undefined) return role;
  if (input.list) return 'combobox';
  return type === 'search' ? 'searchbox' : 'textbox';
}

function getHeaderCellRole(cell: Element): string {
  const scope = cell.getAttribute('scope')?.toLowerCase();
  if (scope) return scope.startsWith('row') ? 'rowheader' : 'columnheader';
  const isRowHeader = cell.nextElementSibling?.localName === 'td' && !cell.closest('thead');
  return isRowHeader ? 'rowheader' : 'columnheader';
}

function isEditingHost(element: Element): boolean {
  if (!element.hasAttribute('contenteditable')) return false;
  return (
    (element as HTMLElement).isContentEditable && !(getFlatTreeParent(element) as HTMLElement | null)?.isContentEditable
  );
}

function hasAriaName(element: Element): boolean {
  return Boolean(element.getAttribute('aria-label')?.trim() || element.getAttribute('aria-labelledby'));
}
