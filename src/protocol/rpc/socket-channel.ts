import type { HandshakeTransport } from './handshake.ts';

export const maxMessageBytes = 128 * 2 ** 20;

/** The common subset of the browser's WebSocket and that of the `ws` package. */
export interface WebSocketLike {
  send(text: string): void;
  close(): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close' | 'error', listener: () => void): void;
}

/**
 * Reads a socket with `receiveMessage` during the handshake and with `setMessageHandler` afterwards. Messages that
 * arrive in between are buffered.
 */
export class SocketChannel implements HandshakeTransport {
  readonly closed: Promise<void>;
  private readonly bufferedMessages: string[] = [];
  private messageListener?: (text: string) => void;

  constructor(private readonly socket: WebSocketLike) {
    this.closed = new Promise((resolve) => socket.addEventListener('close', () => resolve()));
    // A `close` event follows every `error` event.
    socket.addEventListener('error', () => {});
    socket.addEventListener('message', ({ data }) => {
      if (this.messageListener) this.messageListener(String(data));
      else this.bufferedMessages.push(String(data));
    });
  }

  /** Throws a `RangeError` if `text` exceeds `maxMessageBytes`, since the bridge would close the connection. */
  send(text: string): void {
    // A UTF-16 code unit is at most three UTF-8 bytes, so shorter text need not be encoded to check its size.
    if (text.length * 3 > maxMessageBytes && new TextEncoder().encode(text).length > maxMessageBytes)
      throw new RangeError('The message is too long.');
    this.socket.send(text);
  }

  close(): void {
    this.socket.close();
  }

  receiveMessage(): Promise<string> {
    return new Promise((resolve, reject) => {
      const text = this.bufferedMessages.shift();
      if (text !== undefined) return resolve(text);
      this.messageListener = (receivedText) => {
        this.messageListener = undefined;
        resolve(receivedText);
      };
      void this.closed.then(() => reject(new Error('The connection closed.')));
    });
  }

  /** Passes buffered and future messages to `handleMessage`. Closes the connection if it throws. */
  setMessageHandler(handleMessage: (text: string) => void): void {
    this.messageListener = (text) => {
      try {
        handleMessage(text);
      } catch {
        this.close();
      }
    };
    this.bufferedMessages.splice(0).forEach(this.messageListener);
  }
}
