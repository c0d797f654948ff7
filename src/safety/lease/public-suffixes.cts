// This module is CommonJS so that it can load tldts on first use, synchronously. Its table would slow activation.
import type * as Tldts from 'tldts';

/** Whether unrelated owners can register names below `host`. False for unlisted names, such as `intranet`. */
function isPublicSuffix(host: string): boolean {
  const { parse } = require('tldts') as typeof Tldts;
  // Looking up a subdomain also finds wildcard rules such as `*.ck`.
  const { isIcann, isPrivate, publicSuffix } = parse(`subdomain.${host}`, { allowPrivateDomains: true });
  const isListed = Boolean(isIcann || isPrivate);
  return isListed && `.${publicSuffix}`.endsWith(`.${host}`);
}

export = isPublicSuffix;
