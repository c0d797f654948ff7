/** One script that a page has executed. */
export interface ScriptReference {
  url: string;
  /** V8's id in the session `sessionId`. Undefined once the script's document may have been unloaded. */
  scriptId?: string;
  sessionId?: string;
  /** All requests by which its document had loaded `url`. Empty if some may not have been observed. */
  requestIds: string[];
}

/** The code that a page executed, which can differ from what its URL serves now. */
export interface ExecutedScript {
  text: string;
  /** The zero-based line at which `text` starts in its resource. Nonzero only for a script inside HTML. */
  startLine: number;
  /** `url` is the base of the map's relative paths. */
  map?: { url: string; text: string };
}

/** `outdated`: the executed code, or its source map, is no longer available. */
export type ScriptLookup = ExecutedScript | 'outdated' | 'unmapped';
