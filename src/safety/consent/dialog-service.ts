/** The editor's dialogs. No command that an agent can run may be able to answer `showModal`. */
export interface DialogService {
  /** Returns the label of the pressed button, or undefined if the modal is dismissed. */
  showModal(message: string, detail: string, buttons: string[]): Promise<string | undefined>;
  /** Agents can press a notification's buttons with a command, so its answer must never grant access. */
  showNotification(message: string, buttons: string[]): Promise<string | undefined>;
}
