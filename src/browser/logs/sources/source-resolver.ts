import { resolveWithFallback } from '../../../async/promises.ts';
import type { ScriptLookup, ScriptReference } from '../../../protocol/messages/scripts.ts';
import { isLoopback, parseUrl } from '../../../protocol/rules/urls.ts';
import type { JobRunner } from '../../../jobs/job-runner.ts';
import type { WorkspaceFileSystem } from '../../../safety/files/workspace-file-system.ts';
import type { ConsoleStackFrame } from '../console-log.ts';
import type { Tab } from '../../tabs/tab.ts';
import { getPathSegments, isSimilarPath, type WorkspaceSourceFile } from './source-files.ts';
import { SourceLocator } from './source-locator.ts';
import { matchesOriginal, matchesScript } from './source-match.ts';
import { type OriginalPosition, type SourcePosition, traceSourceMapJob } from './trace-job.ts';

/** A stack frame whose `url` is a workspace path, a source name from the source map, or the unchanged script URL. */
export interface ResolvedStackFrame extends ConsoleStackFrame {
  /** The absolute path, when the file is in the workspace. */
  file?: string;
  isLibrary?: boolean;
  /** Whether the position refers to the script, because it is outdated or no single workspace file is its source. */
  isUnmatched?: boolean;
}

/** A frame's position in its source, and the workspace files that may be that source. */
interface FrameOrigin extends SourcePosition {
  /** The source's URL or path. */
  source: string;
  /** The source's name in the script's map, if there is a map. */
  sourceName?: string;
  isLibrary: boolean;
  candidates: WorkspaceSourceFile[];
  matchesFile: (fileText: string) => boolean;
}

type PendingOrigin = Promise<FrameOrigin | 'outdated' | undefined>;
/** The key is `line:column` in the script. */
type OriginsByPosition = Map<string, PendingOrigin>;

/** The lookup results for one tab. They are keyed by executed script, so they stay valid after a rebuild. */
interface TabSourceCache {
  maps: Map<ScriptReference, Promise<ScriptLookup>>;
  origins: Map<ScriptReference, OriginsByPosition>;
}

const sourceMapTimeoutMs = 10_000;
const maxCachedMapCount = 8;
const maxCachedScriptCount = 64;

/**
 * Returns the first non-library frame that is in the workspace or unmatched, or else the top frame. An unmatched frame
 * is never skipped in favor of its caller.
 */
export function findFirstUserFrame(stack: ResolvedStackFrame[]): ResolvedStackFrame | undefined {
  return stack.find(({ file, isUnmatched, isLibrary }) => (file || isUnmatched) && !isLibrary) ?? stack[0];
}

/** Text to append to a frame's position. A development server's script URL can look like a workspace path. */
export function formatPositionNote({ isUnmatched }: ResolvedStackFrame): string {
  return isUnmatched ? ' (position in the loaded script, which was not matched to a workspace file)' : '';
}

/** A script can declare any `sourceURL`, so source maps are fetched only from origins that `tab` has loaded from. */
function hasLoadedFrom(tab: Tab, url: string): boolean {
  const originPrefix = `${parseUrl(url)?.origin}/`;
  const hasServedScript = tab.networkLog.entries.some(
    (request) => request.response && /^(Script|Document)$/.test(request.type) && request.url.startsWith(originPrefix),
  );
  return /^https?:/.test(url) && (hasServedScript || tab.url.startsWith(originPrefix));
}

function formatPosition({ line, column }: SourcePosition): string {
  return `${line}:${column}`;
}

/** Evicts the oldest entry of `cache` above `maxSize` entries. */
function getOrCreate<Key, Value>(cache: Map<Key, Value>, key: Key, maxSize: number, create: () => Value): Value {
  const value = cache.get(key) ?? create();
  cache.set(key, value);
  if (cache.size > maxSize) cache.delete(cache.keys().next().value!);
  return value;
}

/** Resolves stack frames to workspace files through source maps. */
export class SourceResolver {
  private cachesByTab = new WeakMap<Tab, TabSourceCache>();
  private readonly locator: SourceLocator;

  constructor(
    private readonly jobs: JobRunner,
    workspace: WorkspaceFileSystem,
  ) {
    this.locator = new SourceLocator(workspace);
  }

  /**
   * Returns a frame unchanged if it is not resolved within `timeoutMs`. Its lookup continues, and the result is cached.
   */
  resolveStack(tab: Tab, stack: ConsoleStackFrame[], timeoutMs = sourceMapTimeoutMs): Promise<ResolvedStackFrame[]> {
    const cache = this.getTabCache(tab);
    const getOrigins = (script: ScriptReference): OriginsByPosition =>
      getOrCreate(cache.origins, script, maxCachedScriptCount, (): OriginsByPosition => new Map());

    for (const script of new Set(stack.map((frame) => frame.script))) {
      const origins = getOrigins(script);
      const newFrames = stack.filter((frame) => frame.script === script && !origins.has(formatPosition(frame)));
      if (!newFrames.length) continue;
      const pendingOrigins = this.traceFrames(tab, cache, script, newFrames).catch((): undefined[] => []);
      for (const [index, frame] of newFrames.entries())
        origins.set(
          formatPosition(frame),
          pendingOrigins.then((results) => results[index]),
        );
    }
    return Promise.all(
      stack.map((frame) => {
        const origin = getOrigins(frame.script).get(formatPosition(frame));
        return resolveWithFallback(this.resolveFrame(frame, origin), timeoutMs, frame);
      }),
    );
  }

  clear(): void {
    this.cachesByTab = new WeakMap();
  }

  private getTabCache(tab: Tab): TabSourceCache {
    const cache = this.cachesByTab.get(tab) ?? { maps: new Map(), origins: new Map() };
    this.cachesByTab.set(tab, cache);
    return cache;
  }

  private async traceFrames(
    tab: Tab,
    { maps }: TabSourceCache,
    script: ScriptReference,
    frames: ConsoleStackFrame[],
  ): Promise<(FrameOrigin | 'outdated' | undefined)[]> {
    if (!tab.isAttached || !hasLoadedFrom(tab, script.url)) return [];
    const executedScript = await getOrCreate(maps, script, maxCachedMapCount, () =>
      tab.profile.call('fetchSourceMap', { tabId: tab.chromeTabId, script }, { timeoutMs: sourceMapTimeoutMs }),
    );
    if (executedScript === 'unmapped') return [];
    if (executedScript === 'outdated') return frames.map(() => 'outdated');

    const positions = frames.map(({ line, column }) => ({ line, column }));
    const { map } = executedScript;
    if (map) {
      const originals = await this.jobs.run(
        traceSourceMapJob,
        { ...executedScript, map, positions },
        { timeoutMs: sourceMapTimeoutMs },
      );
      return Promise.all(originals.map(async (original) => original && this.createMappedOrigin(original)));
    }
    // A development server can serve workspace files untransformed, without a source map.
    const candidates = isLoopback(script.url) ? await this.locator.findCandidates([script.url]) : [];
    if (!candidates.length) return [];
    const isLibrary = script.url.includes('node_modules');
    const matchesFile = (fileText: string): boolean => matchesScript(fileText, executedScript);
    return positions.map((position) => ({ ...position, source: script.url, isLibrary, candidates, matchesFile }));
  }

  private async createMappedOrigin(original: OriginalPosition): Promise<FrameOrigin> {
    const { source, buildPath, line, column, isIgnoreListed } = original;
    return {
      source,
      sourceName: getPathSegments(source).join('/'),
      line,
      column,
      isLibrary: isIgnoreListed || source.includes('node_modules'),
      candidates: await this.locator.findCandidates(buildPath ? [source, buildPath] : [source]),
      matchesFile: (fileText) => matchesOriginal(fileText, original),
    };
  }

  /** Reads the workspace on every call, because a file can be edited at any time. */
  private async resolveFrame(
    frame: ConsoleStackFrame,
    pendingOrigin: PendingOrigin | undefined,
  ): Promise<ResolvedStackFrame> {
    const origin = await pendingOrigin;
    if (!origin) return frame;
    if (origin === 'outdated') return { ...frame, isUnmatched: true };
    const { source, sourceName, line, column, isLibrary, candidates, matchesFile } = origin;
    const file = await this.locator.findMatchingFile(candidates, matchesFile);
    if (file) return { ...frame, url: file.displayPath, line, column, file: file.path, isLibrary };
    const isMisleading = candidates.some((candidate) => isSimilarPath(source, candidate));
    if (isMisleading) return { ...frame, isLibrary, isUnmatched: true };
    return { ...frame, url: sourceName ?? frame.url, line, column, isLibrary };
  }
}
