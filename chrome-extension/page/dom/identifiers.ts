import { collapseWhitespace } from './flat-tree.ts';

/** Splits `identifier` into lower-case words: `user[newPassword]` becomes `user new password`. */
export function tokenizeIdentifier(identifier: string): string {
  const spaced = identifier.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replace(/[^\p{L}\p{N}]+/gu, ' ');
  return collapseWhitespace(spaced).toLowerCase();
}
