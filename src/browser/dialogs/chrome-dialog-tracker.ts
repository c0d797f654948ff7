import type { CdpEvent } from '../../protocol/messages/companion.ts';
import { type ChromeDialogType, chromeDialogTypes } from '../../protocol/messages/page-signals.ts';

export interface ChromeDialog {
  type: ChromeDialogType;
  frameId?: string;
  /** Whether the dialog was cancelled before Chrome showed it. */
  isSuppressed?: boolean;
  /** Set if `type` is `multipleDownloads`. */
  heldDownloadCount?: number;
}

/** Tracks Chrome's native dialogs for one tab. JavaScript dialogs are tracked in `Tab.dialog`. */
export class ChromeDialogTracker {
  private readonly openDialogs = new Map<string, ChromeDialog>();
  private readonly unreportedDialogs = new Map<string, ChromeDialog>();

  /** The open dialog that blocks input to the tab, if any. */
  get modalDialog(): ChromeDialog | undefined {
    return [...this.openDialogs.values()].find(({ type }) => chromeDialogTypes[type].isModal);
  }

  /** The print dialog blocks the page's script too. */
  get isPrinting(): boolean {
    return this.modalDialog?.type === 'print';
  }

  get unreported(): ChromeDialog[] {
    return [...this.unreportedDialogs.values()];
  }

  takeUnreported(): ChromeDialog[] {
    const { unreported } = this;
    this.unreportedDialogs.clear();
    return unreported;
  }

  /** Adds a non-modal `dialog` whose closing cannot be observed. */
  addUnreported(dialog: ChromeDialog): void {
    this.unreportedDialogs.set(dialog.type, dialog);
  }

  /** Removes the open dialogs of the frame `frameId`, or of all frames if `frameId` is undefined. */
  removeOpenDialogs(frameId?: string): void {
    for (const [key, dialog] of this.openDialogs) if (!frameId || dialog.frameId === frameId) this.removeDialog(key);
  }

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    if (method === 'Page.frameDetached') this.removeOpenDialogs(params.frameId);
    if (method === 'Page.frameNavigated') {
      const isMainFrame = !sessionId && !params.frame.parentId;
      this.removeOpenDialogs(isMainFrame ? undefined : params.frame.id);
    }
    if (method !== 'Lanyard.pageSignal' || params.signal.kind !== 'dialog') return;

    const { type, id, state } = params.signal;
    // The signal is serialized in the page's world, where the page can alter it.
    if (!Object.hasOwn(chromeDialogTypes, type)) return;
    const key = `${params.sourceFrameId} ${id}`;
    if (state === 'closed') return this.removeDialog(key);
    const dialog = { type, frameId: params.sourceFrameId, isSuppressed: state === 'suppressed' };
    this.unreportedDialogs.set(key, dialog);
    if (state === 'open') this.openDialogs.set(key, dialog);
  }

  private removeDialog(key: string): void {
    this.openDialogs.delete(key);
    this.unreportedDialogs.delete(key);
  }
}
