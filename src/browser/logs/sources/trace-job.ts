import type { ExecutedScript } from '../../../protocol/messages/scripts.ts';
import type { JobDefinition } from '../../../jobs/job-definition.ts';

/** `line` and `column` are 1-based. */
export interface SourcePosition {
  line: number;
  column: number;
}

/** One mapping of a source map: a position in the source, and the generated code at that position. */
export interface MappedToken extends SourcePosition {
  /** The identifier in the source, if the map records it. */
  name?: string;
  /** The first characters of the generated code. */
  generatedText: string;
}

export interface OriginalPosition extends SourcePosition {
  /** The source's URL or path, resolved against the map's URL. */
  source: string;
  /** The source's path, resolved against the build directory in the map's `file` field. */
  buildPath?: string;
  /** The source's text at build time, or its mappings if the map has no `sourcesContent`. */
  content: string | MappedToken[];
  /** Whether the map's ignore list marks the source as third-party code. */
  isIgnoreListed: boolean;
}

export interface SourceMapTraceInput extends Required<ExecutedScript> {
  positions: SourcePosition[];
}

export const traceSourceMapJob: JobDefinition<SourceMapTraceInput, (OriginalPosition | undefined)[]> = {
  name: 'traceSourceMap',
  formatTimeoutMessage: (seconds) => `Reading the source map took more than ${seconds} s.`,
};
