import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as esbuild from 'esbuild';
import * as vite from 'vite';

/** Returns TypeScript that throws `message` on line `8 + paddingLineCount` when the page's button is clicked. */
export function createCartSource({ message = 'The cart is empty', paddingLineCount = 0 } = {}) {
  const padding = Array.from({ length: paddingLineCount }, (_, index) => `console.debug(${index});\n`).join('');
  return `${padding}interface Cart {
  items: number[];
}

type Total = number;

function computeTotal(cart: Cart): Total {
  if (!cart.items.length) throw new Error('${message}');
  return cart.items.length;
}

document.querySelector('button')!.addEventListener('click', () => console.log(computeTotal({ items: [] })));
`;
}

/** Writes `files`, a map from relative path to text, below `directory`. */
export async function writeFiles(directory, files) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await writeFile(join(directory, path), text);
  }
}

/** Each function compiles `src/cart.ts` of the project in `root` to `dist/cart.js`, with a source map. */
export const bundlers = {
  esbuild: (root, { sourcesContent = true, minify = true, sourcemap = true } = {}) =>
    esbuild.build({
      absWorkingDir: root,
      entryPoints: ['src/cart.ts'],
      outdir: 'dist',
      bundle: true,
      minify,
      sourcemap,
      sourcesContent,
    }),
  'Vite build': (root, { sourcesContent = true } = {}) =>
    vite.build({
      root,
      configFile: false,
      logLevel: 'silent',
      build: {
        sourcemap: true,
        rollupOptions: {
          input: join(root, 'src/cart.ts'),
          output: { entryFileNames: 'cart.js', sourcemapExcludeSources: !sourcesContent },
        },
      },
    }),
};

/** Serves the current content of each file in `directory` at the root of `server`, with no HTTP validator. */
export async function serveDirectory(server, directory) {
  for (const name of await readdir(directory)) {
    const contentType = name.endsWith('.html') ? 'text/html' : 'text/javascript';
    server.addRoute(`/${name}`, {
      body: await readFile(join(directory, name)),
      headers: { 'content-type': contentType },
    });
  }
}

/** Starts Vite's development server for a page that loads the module `entryPath`. */
export async function startViteServer(root, entryPath, serverOptions = { watch: null }) {
  await writeFiles(root, { 'index.html': `<button>Count</button><script type="module" src="${entryPath}"></script>` });
  const server = { host: '127.0.0.1', port: 0, ...serverOptions };
  return (await vite.createServer({ root, configFile: false, logLevel: 'silent', server })).listen();
}
