/** Chrome's native dialogs, for which CDP has no event. `isModal` dialogs discard all input to the tab. */
export const chromeDialogTypes = {
  print: { name: 'print dialog', isModal: true },
  authentication: { name: 'HTTP sign-in dialog (user name and password)', isModal: true },
  pageAuthentication: { name: 'HTTP sign-in dialog (user name and password) in place of the page', isModal: true },
  passkey: { name: 'passkey prompt', isModal: true },
  payment: { name: 'payment dialog', isModal: true },
  screenSharing: { name: 'screen sharing dialog', isModal: true },
  openFile: { name: 'file picker (showOpenFilePicker)', isModal: false },
  saveFile: { name: 'save dialog (showSaveFilePicker)', isModal: false },
  directory: { name: 'directory picker (showDirectoryPicker)', isModal: false },
  fileAccess: { name: 'permission prompt for a file', isModal: false },
  device: { name: 'device chooser', isModal: false },
  share: { name: 'share dialog', isModal: false },
  geolocation: { name: 'permission prompt for the location', isModal: false },
  notifications: { name: 'permission prompt for notifications', isModal: false },
  camera: { name: 'permission prompt for the camera', isModal: false },
  microphone: { name: 'permission prompt for the microphone', isModal: false },
  'clipboard-read': { name: 'permission prompt for the clipboard', isModal: false },
  midi: { name: 'permission prompt for MIDI devices', isModal: false },
  'local-fonts': { name: 'permission prompt for local fonts', isModal: false },
  'window-management': { name: 'permission prompt for window management', isModal: false },
  'idle-detection': { name: 'permission prompt for idle detection', isModal: false },
  'storage-access': { name: 'permission prompt for storage access', isModal: false },
  multipleDownloads: { name: 'prompt to allow multiple downloads', isModal: false },
  downloadWarning: { name: 'prompt to keep or save a download', isModal: false },
};

export type ChromeDialogType = keyof typeof chromeDialogTypes;

export interface ChromeDialogSignal {
  kind: 'dialog';
  type: ChromeDialogType;
  /** Unique within one frame. */
  id: string;
  /** `suppressed`: the page requested the dialog, and it was cancelled without being shown. */
  state: 'open' | 'closed' | 'suppressed';
}

/** An event in a tab that the hook or the companion observes and CDP does not report. */
export type PageSignal =
  | ChromeDialogSignal
  /** A link with a `download` attribute was activated. Chrome may hold the download without any event. */
  | { kind: 'downloadRequest'; url: string }
  /** A script requested a traversal of the session history. */
  | { kind: 'historyRequest' }
  /** The page received a trusted click or Enter key, from an agent or from the user. */
  | { kind: 'activation' };

/** A signal is sent in the tab's CDP event stream, which preserves its order relative to those events. */
export interface PageSignalEvent {
  method: 'Lanyard.pageSignal';
  params: { signal: PageSignal; sourceFrameId?: string };
  sessionId?: string;
}

/** The CDP binding through which the hook sends signals. */
export const signalBindingName = 'lanyardSendSignal';
