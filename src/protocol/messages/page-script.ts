import type { SerializedError } from '../rpc/errors.ts';
import type { FoundSecret, PageApi } from './page.ts';

export interface PageRequest {
  method: keyof PageApi;
  params: unknown;
  /** The expected document. The call fails with `STALE_REF` in any other document. */
  documentId?: string;
  /** Set by the companion. Large storage entries are returned only once to each reader. */
  secretReaderId?: string;
}

export interface PageReply {
  documentId: string;
  value?: unknown;
  error?: SerializedError;
  /** The companion buffers these until the host calls `collectSecrets`. */
  secrets?: FoundSecret[];
}

export interface LoginCredentials {
  username: string;
  password: string;
}

/** The fields of a login form that were filled. */
export interface LoginFillResult {
  isUsernameFilled: boolean;
  isPasswordFilled: boolean;
}

/** The page script's interface to the service worker, stored at `Symbol.for(pageScriptKey)` in the isolated world. */
export interface PageScript<Element = unknown> {
  call(request: PageRequest): Promise<string>;
  findElement(id: number): Element | undefined;
  getElementId(element: Element): number;
  /** Registers `elements` whose pointer listeners were added before the hook was installed. */
  registerPointerListeners(elements: Element[]): void;
  /** Returns the secrets of this document and of its same-origin child frames. */
  scanSecrets(readerId: string): FoundSecret[];
  hasUserEdits(): boolean;
  /** Ends the current action, if there is one. */
  cancelAction(): void;
  removeExtensionFrames(): void;
  /** Fills the visible sign-in fields, if the document's origin is still `origin`. */
  fillLogin(origin: string, login: LoginCredentials): LoginFillResult;
}

export const pointerPressEventTypes = ['click', 'dblclick', 'mousedown', 'mouseup', 'pointerdown', 'pointerup'];

export const pageScriptKey = 'lanyard.page';
