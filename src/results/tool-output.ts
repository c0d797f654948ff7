import type { ErrorCode, LanyardError } from '../protocol/rpc/errors.ts';

export interface EncodedImage {
  bytes: Uint8Array;
  mimeType: 'image/png' | 'image/jpeg';
}

export type CaptureFormat = 'txt' | 'md' | 'json' | 'html';

/** A tool's output, before redaction and truncation. */
export interface ToolOutput {
  /**
   * Trusted text that starts the result. Page text in it must be a JSON string, which `splitStatusText` moves into
   * `<untrusted>` tags.
   */
  header?: string;
  /**
   * The tab's events since the last result. They have their own `<untrusted>` block, and are never stored in a capture.
   */
  events?: string;
  /** Untrusted text. It is wrapped in `<untrusted>` tags, and stored as a capture if it exceeds the budget. */
  body?: string;
  /** Trusted text that ends the result. Page text in it is handled as in `header`. */
  footer?: string;
  format?: CaptureFormat;
  /**
   * The preview of a `body` that exceeds the budget. `ends` (default) shows its prefix, diagnostic lines and tail, and
   * `start` its prefix. `capture` is like `start`, but stores `body` even if it fits.
   */
  view?: 'ends' | 'start' | 'capture';
  /** A new capture replaces the previous one with the same `slot`. */
  slot?: string;
  /** `body` was read from a capture and truncated to the budget, so it is not stored again. */
  isFromCapture?: boolean;
  images?: EncodedImage[];
  /** Set if the call failed. `header` then contains `error CODE: …`. */
  error?: LanyardError;
}

/** The result exactly as the model receives it. */
export interface ToolResult {
  text: string;
  images: EncodedImage[];
  error?: ErrorCode;
}
