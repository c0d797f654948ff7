import { posix } from 'node:path';
import {
  eachMapping,
  FlattenMap,
  isIgnored,
  originalPositionFor,
  sourceContentFor,
  type TraceMap,
} from '@jridgewell/trace-mapping';
import type { MappedToken, OriginalPosition, SourceMapTraceInput } from './trace-job.ts';

const maxTokenLength = 80;

function collectMappedTokens(map: TraceMap, source: string, scriptText: string): MappedToken[] {
  const generatedLines = scriptText.split('\n');
  const tokens: MappedToken[] = [];
  eachMapping(map, (mapping) => {
    // esbuild repeats the previous mapping at the start of each line, even inside a template literal.
    if (mapping.source !== source || mapping.generatedColumn === 0) return;
    const { generatedLine, generatedColumn, originalLine, originalColumn, name } = mapping;
    tokens.push({
      line: originalLine,
      column: originalColumn + 1,
      name: name ?? undefined,
      generatedText: generatedLines[generatedLine - 1]?.slice(generatedColumn, generatedColumn + maxTokenLength) ?? '',
    });
  });
  return tokens;
}

export function traceOriginalPositions(input: SourceMapTraceInput): (OriginalPosition | undefined)[] {
  const map = new FlattenMap(input.map.text, input.map.url);
  const buildDirectory = posix.dirname(map.file?.replaceAll('\\', '/') ?? '');
  return input.positions.map((position) => {
    const generatedPosition = { line: position.line - input.startLine, column: position.column - 1 };
    const { source, line, column } = originalPositionFor(map, generatedPosition);
    if (source === null) return undefined;
    const rawSourceName = map.sources[map.resolvedSources.indexOf(source)] ?? '';
    return {
      source,
      buildPath: buildDirectory === '.' ? undefined : posix.join(buildDirectory, rawSourceName),
      line,
      column: column + 1,
      content: sourceContentFor(map, source) ?? collectMappedTokens(map, source, input.text),
      isIgnoreListed: isIgnored(map, source),
    };
  });
}
