import type { FoundSecret } from '../../../src/protocol/messages/page.ts';
import {
  type LoginFillResult,
  type LoginCredentials,
  pageScriptKey,
  type PageScript,
} from '../../../src/protocol/messages/page-script.ts';
import { getActiveElement } from '../dom/flat-tree.ts';
import { getControlValue } from '../aria/outline-element.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { detectSecretKind } from './secret-fields.ts';
import { isElementVisible } from '../dom/visibility.ts';

const maxSmallEntryLength = 4096;

export function findSecretFields(): Element[] {
  return queryAll('input, textarea, [contenteditable]').filter(
    (field) => field.getAttribute('type') !== 'hidden' && getControlValue(field) && detectSecretKind(field),
  );
}

function readStorageEntries(): [string, string][] {
  try {
    return [localStorage, sessionStorage].flatMap((storage) => Object.entries<string>(storage));
  } catch {
    // A sandboxed frame has no storage.
    return [];
  }
}

/** Returns the page scripts of same-origin child frames. A direct call is much faster than a CDP command per frame. */
function getSameOriginPageScripts(): PageScript[] {
  // `window[index]` excludes frames in shadow roots.
  const frameWindows = queryAll('iframe, object').map((frame) => (frame as HTMLIFrameElement).contentWindow);
  return [...new Set([...Array.from(window), ...frameWindows])].flatMap((frame) => {
    try {
      // Skips blank frames, of which ads create many.
      if (!frame?.document.body?.firstChild) return [];
      return (Reflect.get(frame, Symbol.for(pageScriptKey)) as PageScript | undefined) ?? [];
    } catch {
      return [];
    }
  });
}

/** Collects the values to redact from this document and its same-origin child frames. */
export class SecretScanner {
  private readerId = '';
  private readonly reportedEntries = new Map<string, string>();

  scanSecrets(readerId: string): FoundSecret[] {
    if (readerId !== this.readerId) this.reportedEntries.clear();
    this.readerId = readerId;
    const secrets = findSecretFields().map((field): FoundSecret => ({
      name: detectSecretKind(field) ?? '',
      value: getControlValue(field),
      kind: 'field',
    }));
    for (const [name, value] of readStorageEntries()) {
      // Small entries are returned on every scan, so that a lost reply does not lose a secret.
      if (value.length > maxSmallEntryLength) {
        if (this.reportedEntries.get(name) === value) continue;
        this.reportedEntries.set(name, value);
      }
      secrets.push({ name, value, kind: 'storage' });
    }
    return secrets.concat(getSameOriginPageScripts().flatMap((script) => script.scanSecrets(readerId)));
  }
}

/** Checks `origin` and fills the fields in one task, so that no navigation or focus change can intervene. */
export function fillLogin(origin: string, login: LoginCredentials): LoginFillResult {
  if (window.origin !== origin) return { isUsernameFilled: false, isPasswordFilled: false };
  const inputs = queryAll('input:not(:disabled, [readonly])').filter(
    (input) => isElementVisible(input) && input.clientWidth > 3,
  ) as HTMLInputElement[];
  const passwordInput = inputs.find(
    (input) =>
      input.type === 'password' &&
      detectSecretKind(input) === 'password' &&
      !input.autocomplete.includes('new-password'),
  );
  const textInputs = inputs.filter((input) => /^(text|email|tel)$/.test(input.type) && !detectSecretKind(input));
  const isUsernameInput = (input: HTMLInputElement): boolean =>
    input.type === 'email' ||
    /user|mail|login|account|identifier/i.test(`${input.autocomplete} ${input.name} ${input.id}`);
  const precedingInputs =
    passwordInput &&
    textInputs.filter(
      (input) => input.form === passwordInput.form && inputs.indexOf(input) < inputs.indexOf(passwordInput),
    );
  const onlyTextInput = textInputs.length === 1 ? textInputs[0] : undefined;
  const usernameInput = precedingInputs
    ? (precedingInputs.findLast(isUsernameInput) ?? precedingInputs.at(-1))
    : (textInputs.find(isUsernameInput) ?? onlyTextInput);

  const fillInput = (input: HTMLInputElement | undefined, text: string): boolean => {
    input?.focus();
    input?.select();
    if (!input || getActiveElement() !== input || !text) return false;
    // `execCommand` is the only API with which a script can cause a trusted `input` event for text.
    return document.execCommand('insertText', false, text);
  };
  return {
    isUsernameFilled: fillInput(usernameInput, login.username),
    isPasswordFilled: fillInput(passwordInput, login.password),
  };
}
