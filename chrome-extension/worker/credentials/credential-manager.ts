import { ignoreError } from '../../../src/async/promises.ts';
import { TypedEmitter } from '../../../src/async/emitter.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { LoginFillResult, LoginCredentials } from '../../../src/protocol/messages/page-script.ts';
import type { RpcMessage } from '../../../src/protocol/rpc/rpc-connection.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import type { CdpFrame } from '../cdp/frame-tree.ts';
import { evaluatePageScriptMethod } from '../cdp/page-script-client.ts';
import { serializeRedacted, getEncodedVariants } from './password-redaction.ts';
import { readLogin, storeLogin } from './vault.ts';

type TabTaint = 'scripted' | 'filled';

/** Persisted in `chrome.storage.session`, so it survives a restart of the service worker. */
interface CredentialSessionState {
  /**
   * The root tab id of each tab's opener chain. A popup and its opener can script each other, so they share a taint.
   */
  families: Record<number, number>;
  /** The taint of each root tab id. Its tabs may receive an agent's script or a stored password, but never both. */
  marks: Record<number, TabTaint>;
  /** The encoded variants of every password filled since Chrome started. */
  spellings: string[];
}

/** Fills stored credentials, and prevents agents from reading them. */
export class CredentialManager {
  private state: CredentialSessionState = { families: {}, marks: {}, spellings: [] };
  private readonly onLoginStored = new TypedEmitter<string>();

  async restoreState(): Promise<void> {
    this.state =
      (await chrome.storage.session.get<{ credentials?: CredentialSessionState }>('credentials')).credentials ??
      this.state;
  }

  /** Serializes `message` with filled passwords redacted. Every message to a window goes through this method. */
  serializeMessage(message: RpcMessage): string {
    return serializeRedacted(message, this.state.spellings);
  }

  markScripted(tabId: number): void {
    if (this.getTaint(tabId) === 'filled') {
      throw new LanyardError(
        'NOT_ALLOWED',
        'Stored credentials were filled in this tab, so script, mocks and CDP clients are refused here.',
        { remedy: 'Open a new tab.' },
      );
    }
    if (!this.getTaint(tabId)) void this.setTaint(tabId, 'scripted');
  }

  inheritOpenerTaint(tabId: number, openerId: number): void {
    this.state.families[tabId] = this.state.families[openerId] ??= openerId;
    void this.persistState();
  }

  removeTab(tabId: number): void {
    const { families, marks } = this.state;
    const rootTabId = families[tabId];
    if (rootTabId === undefined) return;
    delete families[tabId];
    if (!Object.values(families).includes(rootTabId)) delete marks[rootTabId];
    void this.persistState();
  }

  async fillLogin(attachment: DebuggerAttachment, frames: CdpFrame[], origin: string): Promise<LoginFillResult> {
    const login = await readLogin(origin);
    if (!login)
      throw new LanyardError('NOT_FOUND', `No credentials are stored for ${origin}.`, {
        remedy: "Use action 'store'.",
      });
    if (this.getTaint(attachment.tabId) === 'scripted') {
      throw new LanyardError(
        'NOT_ALLOWED',
        "An agent's script, mock or CDP client has run in this tab, so credentials are not filled here.",
        { remedy: 'Open a new tab.' },
      );
    }
    this.state.spellings = [...new Set([...this.state.spellings, ...getEncodedVariants(login)])];
    await this.setTaint(attachment.tabId, 'filled');
    for (const frame of frames.filter(({ mainWorld }) => mainWorld?.origin === origin)) {
      const fillResult = (await evaluatePageScriptMethod(attachment, frame, 'fillLogin', origin, login))
        .value as LoginFillResult;
      if (fillResult.isUsernameFilled || fillResult.isPasswordFilled) return fillResult;
    }
    return { isUsernameFilled: false, isPasswordFilled: false };
  }

  async saveLogin(origin: string, login: LoginCredentials): Promise<void> {
    await storeLogin(origin, login);
    this.onLoginStored.emit(origin);
  }

  /** Opens the companion's login window, and returns whether the user stored credentials for `origin`. */
  async promptForLogin(origin: string, signal: AbortSignal): Promise<boolean> {
    const loginWindow = await chrome.windows.create({
      url: `login.html?${new URLSearchParams({ origin }).toString()}`,
      type: 'popup',
      width: 420,
      height: 400,
    });
    return new Promise((resolve) => {
      const finishPrompt = (wasStored: boolean): void => {
        unsubscribe();
        chrome.windows.onRemoved.removeListener(onRemoved);
        chrome.windows.remove(loginWindow?.id ?? -1).catch(ignoreError);
        resolve(wasStored);
      };
      const onRemoved = (windowId: number): void => {
        if (windowId === loginWindow?.id) finishPrompt(false);
      };
      const unsubscribe = this.onLoginStored.on((storedOrigin) => {
        if (storedOrigin === origin) finishPrompt(true);
      });
      chrome.windows.onRemoved.addListener(onRemoved);
      signal.addEventListener('abort', () => finishPrompt(false));
      if (signal.aborted) finishPrompt(false);
    });
  }

  private getTaint(tabId: number): TabTaint | undefined {
    return this.state.marks[this.state.families[tabId] ?? tabId];
  }

  private setTaint(tabId: number, taint: TabTaint): Promise<void> {
    const rootTabId = (this.state.families[tabId] ??= tabId);
    this.state.marks[rootTabId] = taint;
    return this.persistState();
  }

  private persistState(): Promise<void> {
    return chrome.storage.session.set({ credentials: this.state });
  }
}
