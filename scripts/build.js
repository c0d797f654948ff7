import { createHash } from 'node:crypto';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFile } from 'atomically';
import * as esbuild from 'esbuild';
import { createFormSafeAccessPlugin } from './form-safe-access.js';
import { writeNotices } from './third-party-notices.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const isWatchMode = process.argv.includes('--watch');
const distDirectory = process.env.LANYARD_DIST ?? 'dist';
const { version } = JSON.parse(await readFile('package.json', 'utf8'));

const nodeOptions = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  // @puppeteer/browsers extracts with yauzl 2, which hangs on Node 24.16 and later. This selects the project's yauzl 3.
  alias: { yauzl: 'yauzl' },
};
const browserOptions = { platform: 'browser', format: 'iife', target: 'chrome134' };
const pageScriptOptions = {
  ...browserOptions,
  plugins: [createFormSafeAccessPlugin('chrome-extension/page/tsconfig.json')],
};

/** Dependencies of @puppeteer/browsers for its command line, tar archives and HTTP client. Lanyard uses none of these. */
const omitUnusedPackages = {
  name: 'omit-unused-packages',
  setup(build) {
    build.onResolve({ filter: /^(proxy-agent|tar-fs|yargs)(\/|$)/ }, ({ path, importer }) =>
      /@puppeteer.browsers/.test(importer) ? { path, namespace: 'omitted' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'omitted' }, () => ({ contents: 'module.exports = {};' }));
  },
};

const bundles = [
  ['src/extension.ts', 'extension.cjs', nodeOptions],
  ['src/jobs/job-thread.ts', 'worker.cjs', nodeOptions],
  ['src/mcp/main.ts', 'mcp.cjs', nodeOptions],
  ['src/webview/main.tsx', 'dashboard.js', browserOptions],
  ['src/webview/styles/main.css', 'dashboard.css', { ...browserOptions, loader: { '.ttf': 'dataurl' } }],
  ['chrome-extension/worker/main.ts', 'companion/worker.js', browserOptions],
  ['chrome-extension/page/main.ts', 'companion/page.js', pageScriptOptions],
  ['chrome-extension/popup/popup.ts', 'companion/popup.js', browserOptions],
  ['chrome-extension/popup/login.ts', 'companion/login.js', browserOptions],
  ['chrome-extension/popup/offscreen.ts', 'companion/offscreen.js', browserOptions],
  ['chrome-extension/hook/main.ts', 'companion/hook.js', browserOptions],
];

const staticFiles = [
  ['node_modules/axe-core/axe.min.js', 'companion/axe.min.js'],
  ['chrome-extension/manifest.json', 'companion/manifest.json'],
  ...['popup.html', 'login.html', 'offscreen.html', 'popup.css'].map((name) => [
    `chrome-extension/popup/${name}`,
    `companion/${name}`,
  ]),
  ...[16, 32, 48, 128].map((size) => [`media/icon-${size}.png`, `companion/icon-${size}.png`]),
];

/** The latest content of each output file, by its path relative to `distDirectory`. */
const outputs = new Map();
const metafiles = [];

/** Writes `outputs`, then `build.json`. The companion reloads when that file's hash differs from its `BUILD_HASH`. */
async function writeOutputs() {
  const manifest = JSON.parse(outputs.get('companion/manifest.json'));
  outputs.set('companion/manifest.json', JSON.stringify({ ...manifest, version }, null, 2));
  const hash = createHash('sha256');
  for (const path of [...outputs.keys()].sort()) if (/^(companion\/|mcp)/.test(path)) hash.update(outputs.get(path));
  const buildInfo = { version, hash: hash.digest('hex').slice(0, 16) };
  const injectBuildHash = (path, content) =>
    basename(path) === 'worker.js' ? `const BUILD_HASH = '${buildInfo.hash}';${content}` : content;
  await Promise.all(
    [...outputs].map(([path, content]) =>
      writeFile(join(distDirectory, path), injectBuildHash(path, content), { fsync: false }),
    ),
  );
  await writeFile(join(distDirectory, 'companion/build.json'), JSON.stringify(buildInfo));
}

if (process.argv.includes('--clean')) await rm(distDirectory, { recursive: true, force: true });
await mkdir(distDirectory, { recursive: true });
for (const [sourcePath, outputPath] of staticFiles) outputs.set(outputPath, await readFile(sourcePath));

let isInitialBuildDone = false;
const contexts = await Promise.all(
  bundles.map(([entry, outfile, bundleOptions]) => {
    const collectOutputs = async ({ outputFiles = [], metafile }) => {
      for (const { path, contents } of outputFiles)
        outputs.set(join(outfile, '..', basename(path)).replaceAll('\\', '/'), Buffer.from(contents));
      if (isInitialBuildDone) await writeOutputs();
      else metafiles.push(metafile);
    };
    return esbuild.context({
      ...bundleOptions,
      absWorkingDir: process.cwd(),
      entryPoints: [entry],
      outfile: join(distDirectory, outfile),
      define: { VERSION: JSON.stringify(version) },
      bundle: true,
      minify: !isWatchMode,
      sourcemap: isWatchMode && 'inline',
      write: false,
      metafile: true,
      logLevel: isWatchMode ? 'info' : 'warning',
      plugins: [
        ...(bundleOptions.plugins ?? []),
        omitUnusedPackages,
        { name: 'collect', setup: (build) => build.onEnd(collectOutputs) },
      ],
    });
  }),
);
await Promise.all(contexts.map((context) => context.rebuild()));
await writeOutputs();
await writeNotices(
  metafiles,
  staticFiles.map(([sourcePath]) => sourcePath),
  join(distDirectory, 'ThirdPartyNotices.txt'),
);
isInitialBuildDone = true;
await Promise.all(contexts.map((context) => (isWatchMode ? context.watch() : context.dispose())));
