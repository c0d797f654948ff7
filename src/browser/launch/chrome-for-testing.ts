import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, readlink, rename, rm } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Browser, BrowserPlatform, Cache, getDownloadUrl, install as installBrowser } from '@puppeteer/browsers';
import * as z from 'zod';
import { createPrivateDirectory } from '../../bridge/home-directory.ts';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { isExecutable } from './executables.ts';

const defaultVersionIndexUrl =
  'https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json';
const macExecutablePath = 'Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing';

/** For each system: Google's platform name, the executable's path in the archive, and the library's platform value. */
const buildsBySystem: Record<string, [string, string, BrowserPlatform]> = {
  'linux-x64': ['linux64', 'chrome', BrowserPlatform.LINUX],
  'linux-arm64': ['linux-arm64', 'chrome', BrowserPlatform.LINUX_ARM],
  'darwin-x64': ['mac-x64', macExecutablePath, BrowserPlatform.MAC],
  'darwin-arm64': ['mac-arm64', macExecutablePath, BrowserPlatform.MAC_ARM],
  'win32-x64': ['win64', 'chrome.exe', BrowserPlatform.WIN64],
  'win32-arm64': ['win64', 'chrome.exe', BrowserPlatform.WIN64],
};

const versionIndexSchema = z.object({
  channels: z.object({
    Stable: z.object({
      version: z.string().regex(/^\d+(\.\d+)+$/),
      downloads: z.object({ chrome: z.array(z.object({ platform: z.string(), url: z.string() })) }),
    }),
  }),
});

export interface ChromeDownloadOptions {
  outputDirectory: string;
  signal: AbortSignal;
  /** Called for each received chunk with its size as a `fraction` of the archive, from 0 to 1. */
  onProgress(fraction: number): void;
  versionIndexUrl?: string;
  system?: string;
}

/** Returns the executable's path. A failed or cancelled download leaves no partial files. */
export async function downloadChrome(options: ChromeDownloadOptions): Promise<string> {
  try {
    return await installChrome(options);
  } catch (error) {
    const message = getErrorMessage(error instanceof Error && error.cause ? error.cause : error);
    const reason = message.replace(/^All providers failed.*?Provider: /s, '');
    throw new LanyardError('PROVIDER_FAILED', `Chrome was not downloaded: ${reason}.`, {
      remedy: 'Try again, or install a browser.',
    });
  }
}

async function installChrome(options: ChromeDownloadOptions): Promise<string> {
  const {
    outputDirectory,
    signal,
    versionIndexUrl = defaultVersionIndexUrl,
    system = `${process.platform}-${process.arch}`,
  } = options;
  const [platform, pathInArchive = '', libraryPlatform] = buildsBySystem[system] ?? [];
  const versionIndexResponse = await fetchOrThrow(versionIndexUrl, signal);
  const stableChannel = versionIndexSchema.safeParse(await versionIndexResponse.json()).data?.channels.Stable;
  if (!stableChannel) throw new Error('the list of versions could not be read');
  const url = stableChannel.downloads.chrome.find((build) => build.platform === platform)?.url;
  if (!url || !libraryPlatform) throw new Error(`there is no build for ${system}`);

  const installDirectory = join(outputDirectory, stableChannel.version);
  const relativeExecutablePath = join(`chrome-${platform}`, pathInArchive);
  const executablePath = join(installDirectory, relativeExecutablePath);
  if (await isExecutable(executablePath)) return executablePath;
  await createPrivateDirectory(outputDirectory);
  const stagingDirectory = await mkdtemp(join(outputDirectory, 'draft-'));
  const installOptions = { browser: Browser.CHROME, buildId: stableChannel.version, platform: libraryPlatform };
  try {
    // The library's own transfer cannot be cancelled, and never settles if the connection drops. It skips the transfer
    // when the archive is already at this path, extracts it and, on Windows, runs setup.exe to configure the sandbox.
    const archiveDirectory = new Cache(stagingDirectory).browserRoot(Browser.CHROME);
    const archiveName = getDownloadUrl(Browser.CHROME, libraryPlatform, stableChannel.version)
      .pathname.split('/')
      .at(-1);
    await mkdir(archiveDirectory);
    const archivePath = join(archiveDirectory, `${stableChannel.version}-${archiveName}`);
    await pipeline(streamWithProgress(await fetchOrThrow(url, signal), options), createWriteStream(archivePath));
    const { path: extractedDirectory } = await installBrowser({ ...installOptions, cacheDir: stagingDirectory });
    signal.throwIfAborted();
    await assertLinksStayInside(extractedDirectory);
    if (!(await isExecutable(join(extractedDirectory, relativeExecutablePath))))
      throw new Error('the archive holds no browser');
    await rm(installDirectory, { recursive: true, force: true });
    await rename(extractedDirectory, installDirectory);
    return executablePath;
  } finally {
    await rm(stagingDirectory, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function fetchOrThrow(url: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`${new URL(url).host} answered HTTP ${response.status}`);
  return response;
}

async function* streamWithProgress(
  { body, headers }: Response,
  options: ChromeDownloadOptions,
): AsyncIterable<Uint8Array> {
  const totalBytes = Number(headers.get('content-length')) || Infinity;
  for await (const chunk of body ?? []) {
    options.onProgress(chunk.length / totalBytes);
    yield chunk;
  }
}

async function assertLinksStayInside(directory: string): Promise<void> {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true });
  for (const { parentPath, name } of entries.filter((entry) => entry.isSymbolicLink())) {
    const targetPath = resolve(parentPath, await readlink(join(parentPath, name)));
    if (!targetPath.startsWith(directory + sep)) throw new Error('a link leads out of the archive');
  }
}
