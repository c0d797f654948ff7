import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { Point } from '../../../protocol/messages/outline.ts';
import type { TargetQuery } from '../../../protocol/messages/page.ts';

export type ParsedTarget = { ref: number } | { point: Point } | { query: TargetQuery };

const knownRoles = new Set(
  `alert alertdialog article button cell checkbox clickable columnheader combobox dialog form grid gridcell group heading
  iframe img link list listbox listitem main menu menuitem menuitemcheckbox menuitemradio navigation option progressbar
  radio radiogroup region row rowheader search searchbox slider spinbutton status switch tab table tablist tabpanel text
  textbox toolbar tooltip tree treeitem`.split(/\s+/),
);
const roleAliases = new Map(
  Object.entries({
    input: 'textbox',
    field: 'textbox',
    textarea: 'textbox',
    select: 'combobox',
    dropdown: 'combobox',
    image: 'img',
    nav: 'navigation',
    a: 'link',
  }),
);
const maxTargetLength = 2000;

function unescapeQuotedText(quoted: string): string {
  return quoted.replace(/\\(.)/g, (_all, char: string) => (char === 'n' ? ' ' : char));
}

/**
 * Parses `rawTarget` as a ref, a point or a query. Accepts the variants that models write, including a full snapshot
 * line.
 */
export function parseTarget(rawTarget: string, fieldName = 'target'): ParsedTarget {
  const text = rawTarget.trim();
  if (!text || text.length > maxTargetLength)
    throw new LanyardError(
      'INVALID_INPUT',
      `${fieldName}: expected a ref such as e12, a role with a quoted name, a CSS selector, text, or x,y.`,
    );
  const refMatch =
    /^[[(@]?(?:ref[=:]\s*)?e(\d{1,9})[\])]?$/i.exec(text) ??
    /^(?:\[.* e(\d{1,9})\]|[a-z]+ (?:".*" )?\[?(?:ref=)?e(\d{1,9})\]?)$/s.exec(text) ??
    /^[a-z]+ "(?:[^"\\]|\\.)*" e(\d{1,9}) /.exec(text);
  if (refMatch) return { ref: Number(refMatch[1] ?? refMatch[2]) };
  const pointMatch =
    /^[[(]?\s*(?:x\s*[=:]\s*)?(-?\d+(?:\.\d+)?)\s*,\s*(?:y\s*[=:]\s*)?(-?\d+(?:\.\d+)?)\s*[\])]?$/.exec(text);
  if (pointMatch) return { point: { x: Number(pointMatch[1]), y: Number(pointMatch[2]) } };

  const [, rawRole = '', name] = /^([a-z]*)\s*["“'‘](.*)["”'’]$/is.exec(text) ?? /^(text)=(.+)$/s.exec(text) ?? [];
  const role = roleAliases.get(rawRole.toLowerCase()) ?? rawRole.toLowerCase();
  if (name === undefined || (role && !knownRoles.has(role))) return { query: { text, mayBeSelector: true } };
  if (!role && !name.trim()) throw new LanyardError('INVALID_INPUT', `${fieldName}: the name is empty.`);
  return { query: { text: unescapeQuotedText(name), role: role || undefined, mayBeSelector: false } };
}
