import type { ChromeDialogType } from '../../src/protocol/messages/page-signals.ts';
import { sendSignal } from './signal-binding.ts';
import { findInterface, wrapMethod } from './wrap-method.ts';

/** A call that settles sooner than this showed no dialog. */
const dialogDelayMs = 150;

type MethodPath = [interfaceName: string, methodName: string];

/** Methods whose promise stays pending only while a dialog is open. */
const dialogMethods: [...MethodPath, ChromeDialogType][] = [
  ['PaymentRequest', 'show', 'payment'],
  ['MediaDevices', 'getDisplayMedia', 'screenSharing'],
  ['FileSystemHandle', 'requestPermission', 'fileAccess'],
  ['USB', 'requestDevice', 'device'],
  ['HID', 'requestDevice', 'device'],
  ['Bluetooth', 'requestDevice', 'device'],
  ['Serial', 'requestPort', 'device'],
  ['Navigator', 'share', 'share'],
];

/** Methods that prompt only while the permission of the same name as the dialog type is undecided. */
const permissionMethods: [...MethodPath, ChromeDialogType][] = [
  ['PushManager', 'subscribe', 'notifications'],
  ['Clipboard', 'read', 'clipboard-read'],
  ['Clipboard', 'readText', 'clipboard-read'],
  ['Navigator', 'requestMIDIAccess', 'midi'],
  ['Document', 'requestStorageAccess', 'storage-access'],
];

/** Chrome's error messages for a request that it cancels without a dialog, as it does in a background tab. */
const suppressionMessagePatterns: Partial<Record<ChromeDialogType, RegExp>> = {
  passkey: /does not have focus/i,
  device: /No (device|port) selected|cancelled the requestDevice/i,
};

const filePickers: Record<string, ChromeDialogType> = {
  showOpenFilePicker: 'openFile',
  showSaveFilePicker: 'saveFile',
  showDirectoryPicker: 'directory',
};

/** Reports the dialogs that web platform APIs open. */
export class DialogApiObserver {
  /** The `TimerTracker` wrapper, so that an action waits for the timer that reports the dialog. */
  private readonly setTimeout = window.setTimeout.bind(window);
  private readonly clearTimeout = window.clearTimeout.bind(window);
  private passkeyController = new AbortController();
  private lastDialogId = 0;

  install(): void {
    for (const [interfaceName, methodName, type] of dialogMethods)
      wrapMethod(findInterface(interfaceName)?.prototype, methodName, (call) => this.observePromise(call(), type));
    for (const [interfaceName, methodName, type] of permissionMethods)
      this.wrapPermissionMethod(findInterface(interfaceName)?.prototype, methodName, type);
    this.wrapPermissionMethod(findInterface('Notification'), 'requestPermission', 'notifications');
    this.wrapPermissionMethod(findInterface('IdleDetector'), 'requestPermission', 'idle-detection');
    this.wrapPermissionMethod(window, 'queryLocalFonts', 'local-fonts');
    this.wrapPermissionMethod(window, 'getScreenDetails', 'window-management');
    wrapMethod(findInterface('MediaDevices')?.prototype, 'getUserMedia', (call, [constraints]) => {
      const type = (constraints as MediaStreamConstraints | undefined)?.video ? 'camera' : 'microphone';
      return this.observePromise(call(), type, isPermissionUndecided(type));
    });
    for (const [methodName, type] of Object.entries(filePickers)) this.wrapFilePicker(methodName, type);
    for (const methodName of ['getCurrentPosition', 'watchPosition']) this.wrapGeolocationMethod(methodName);
    for (const methodName of ['get', 'create']) this.wrapCredentialsMethod(methodName);
  }

  /** Rejects the pending passkey request as Chrome's Cancel button does. */
  dismissPasskeyPrompt(): void {
    this.passkeyController.abort(new DOMException('The operation was cancelled.', 'NotAllowedError'));
    this.passkeyController = new AbortController();
  }

  /**
   * Reports a dialog unless the returned function is called within `dialogDelayMs`. A later call reports its end. An
   * earlier call with `isCancelled` reports it as suppressed, because no user responds that fast.
   */
  private beginDialog(type: ChromeDialogType, showsDialog = Promise.resolve(true)): (isCancelled?: boolean) => void {
    const dialog = { kind: 'dialog', type, id: String(++this.lastDialogId) } as const;
    let state: 'pending' | 'open' | 'closed' = 'pending';
    const reportOpen = async (): Promise<void> => {
      if (!(await showsDialog) || state === 'closed') return;
      state = 'open';
      sendSignal({ ...dialog, state });
    };
    const timer = this.setTimeout(reportOpen, dialogDelayMs);
    return (isCancelled) => {
      if (state === 'open') sendSignal({ ...dialog, state: 'closed' });
      else if (isCancelled) sendSignal({ ...dialog, state: 'suppressed' });
      this.clearTimeout(timer);
      state = 'closed';
    };
  }

  /** The page receives the derived promise, so that a rejection which it ignores is still logged as unhandled. */
  private observePromise(result: unknown, type: ChromeDialogType, showsDialog?: Promise<boolean>): Promise<unknown> {
    const endDialog = this.beginDialog(type, showsDialog);
    return (result as Promise<unknown>).then(
      (value) => {
        // WebHID resolves with no devices where the other device APIs reject.
        endDialog(type === 'device' && Array.isArray(value) && !value.length);
        return value;
      },
      (error: unknown) => {
        endDialog(error instanceof DOMException && suppressionMessagePatterns[type]?.test(error.message));
        throw error;
      },
    );
  }

  private wrapPermissionMethod(owner: object | undefined, methodName: string, type: ChromeDialogType): void {
    wrapMethod(owner, methodName, (call) => this.observePromise(call(), type, isPermissionUndecided(type)));
  }

  /** During an action Chrome intercepts the picker and rejects with `AbortError`. */
  private wrapFilePicker(methodName: string, type: ChromeDialogType): void {
    wrapMethod(window, methodName, (call) =>
      this.observePromise(call(), type).catch((error: unknown) => {
        const isAborted = error instanceof DOMException && error.name === 'AbortError';
        if (isAborted && /intercept/i.test(error.message))
          sendSignal({ kind: 'dialog', type, id: type, state: 'suppressed' });
        throw error;
      }),
    );
  }

  private wrapGeolocationMethod(methodName: string): void {
    wrapMethod(findInterface('Geolocation')?.prototype, methodName, (call, [onSuccess, onError, ...options]) => {
      if (typeof onSuccess !== 'function') return call();
      const endDialog = this.beginDialog('geolocation', isPermissionUndecided('geolocation'));
      const wrapCallback = (callback: unknown) => (value: unknown) => {
        endDialog();
        if (typeof callback === 'function') callback(value);
      };
      return call([wrapCallback(onSuccess), wrapCallback(onError), ...options]);
    });
  }

  private wrapCredentialsMethod(methodName: string): void {
    wrapMethod(findInterface('CredentialsContainer')?.prototype, methodName, (call, args) => {
      const options = args[0] as CredentialRequestOptions | undefined;
      // A conditional request waits silently for autofill.
      if (!options?.publicKey || options.mediation === 'conditional') return call();
      const signals = [this.passkeyController.signal, ...(options.signal ? [options.signal] : [])];
      return this.observePromise(call([{ ...options, signal: AbortSignal.any(signals) }]), 'passkey');
    });
  }
}

async function isPermissionUndecided(name: string): Promise<boolean> {
  const status = await navigator.permissions.query({ name } as PermissionDescriptor).catch(() => undefined);
  return status?.state === 'prompt';
}
