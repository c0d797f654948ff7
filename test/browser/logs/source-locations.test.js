import assert from 'node:assert/strict';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundlers, createCartSource, serveDirectory, startViteServer, writeFiles } from '../../support/bundlers.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';

const cartSource = createCartSource();
const shiftedSource = createCartSource({ paddingLineCount: 7 });
const otherSource = createCartSource({ message: 'No such user' });
const cartHtml = '<button>Count</button><script src="/cart.js"></script>';

describe('source locations', () => {
  const fixture = useBrowserFixture();
  const clickButton = () => fixture.runSteps({ action: 'click', target: 'Count' });
  const openPage = (html = cartHtml) => fixture.openHtml(html, { host: 'localhost' });
  let viteServer;

  afterEach(async () => {
    await viteServer?.close();
    viteServer = undefined;
    for (const name of await readdir(fixture.workspaceDirectory))
      await rm(join(fixture.workspaceDirectory, name), { recursive: true });
  });

  /** Returns the top frame of the newest uncaught error, as `chrome_inspect` prints it. */
  async function inspectTopFrame() {
    const text = await fixture.callToolForText('chrome_inspect', { what: 'console' });
    const frames = [...text.matchAll(/Uncaught .*\n +(at .*)/g)];
    assert.ok(frames.length, text);
    return frames.at(-1)[1];
  }

  /** Returns the workspace file of the newest uncaught error, which is what the Problems panel marks. */
  async function findMarkedFile() {
    const tab = fixture.getCurrentTab();
    const { stack } = tab.consoleLog.entries.findLast(({ isUncaught }) => isUncaught);
    return (await fixture.lanyard.sources.resolveStack(tab, stack))[0].file;
  }

  async function assertLocation(path, line) {
    assert.match(await inspectTopFrame(), new RegExp(`[ (]${path}:${line}:\\d+\\)?$`));
    assert.equal(await findMarkedFile(), join(fixture.workspaceDirectory, path));
  }

  async function assertNoLocation() {
    assert.equal(await findMarkedFile(), undefined);
    assert.match(await inspectTopFrame(), /[ (]\/\S+ \(position in the loaded script/);
  }

  async function buildCart(source, { root = fixture.workspaceDirectory, bundle = bundlers.esbuild, ...options } = {}) {
    await writeFiles(root, { 'src/cart.ts': source });
    await bundle(root, options);
    await serveDirectory(fixture.server, join(root, 'dist'));
  }

  const builds = [
    ...Object.entries(bundlers).flatMap(([name, bundle]) => [
      { name, bundle },
      { name: `${name} without sourcesContent`, bundle, sourcesContent: false },
    ]),
    { name: 'unminified esbuild without sourcesContent', minify: false, sourcesContent: false },
    { name: 'esbuild with an inline map', sourcemap: 'inline' },
  ];
  for (const { name, ...options } of builds) {
    describe(name, () => {
      it('reports the line until the file is edited', async () => {
        await buildCart(cartSource, options);
        await openPage();
        await clickButton();
        await assertLocation('src/cart.ts', 8);
        assert.match(await clickButton(), /is empty at src\/cart\.ts:8$/m);
        await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': `\n${cartSource}` });
        assert.match(await clickButton(), /is empty at \/cart\.js:\d+ \(position in the loaded script/);
        await assertNoLocation();
      });

      it('omits the location after a rebuild, until the page reloads', async () => {
        await buildCart(cartSource, options);
        await openPage();
        await buildCart(shiftedSource, options);
        await clickButton();
        await assertNoLocation();
        await fixture.navigateTo('reload');
        await clickButton();
        await assertLocation('src/cart.ts', 15);
      });

      it('selects the application of a monorepo by content', async () => {
        await writeFiles(fixture.workspaceDirectory, {
          'src/cart.ts': otherSource,
          'apps/shop/src/cart.ts': shiftedSource,
        });
        await buildCart(cartSource, { ...options, root: join(fixture.workspaceDirectory, 'apps/admin') });
        await openPage();
        await clickButton();
        await assertLocation('apps/admin/src/cart.ts', 8);
      });

      it('omits the location for a project outside the workspace', async () => {
        await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': otherSource });
        await buildCart(cartSource, { ...options, root: createTempDirectory() });
        await openPage();
        await clickButton();
        await assertNoLocation();
      });
    });
  }

  it('omits the location if two workspace files are identical', async () => {
    await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': cartSource });
    await buildCart(cartSource, { root: join(fixture.workspaceDirectory, 'apps/admin') });
    await openPage();
    await clickButton();
    await assertNoLocation();
  });

  it('accepts a checkout with CRLF line endings', async () => {
    await buildCart(cartSource);
    await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': cartSource.replaceAll('\n', '\r\n') });
    await openPage();
    await clickButton();
    await assertLocation('src/cart.ts', 8);
  });

  it('uses the new map for a script that is loaded again from the same URL', async () => {
    await buildCart(cartSource);
    await openPage();
    await clickButton();
    await assertLocation('src/cart.ts', 8);
    await buildCart(shiftedSource);
    await fixture.evaluateInPage(`new Promise((resolve) => {
      const button = document.querySelector('button');
      button.replaceWith(button.cloneNode(true));
      document.body.append(Object.assign(document.createElement('script'), { src: '/cart.js', onload: () => resolve() }));
    })`);
    await clickButton();
    await assertLocation('src/cart.ts', 15);
  });

  it('reports an error whose document was unloaded before the report', async () => {
    await buildCart(cartSource);
    const nextUrl = fixture.server.servePage('<h1>Submitted</h1>');
    await openPage(`<form action="${nextUrl}">${cartHtml}</form>`);
    assert.match(await clickButton(), /Submitted/);
    await assertLocation('src/cart.ts', 8);
  });

  it('reports an error from before the debugger was detached', async () => {
    await buildCart(cartSource);
    await openPage();
    const tab = fixture.getCurrentTab();
    await fixture.evaluateInPage(`document.querySelector('button').click()`);
    await waitUntil(() => tab.consoleLog.entries.length);
    tab.detachDebugger();
    await waitUntil(async () => !(await fixture.isAttached(tab.chromeTabId)));
    await assertLocation('src/cart.ts', 8);
  });

  for (const isRebuilt of [false, true]) {
    it(`${isRebuilt ? 'omits' : 'reports'} the location in a claimed tab, isRebuilt=${isRebuilt}`, async () => {
      await buildCart(cartSource);
      const title = `Claimed ${isRebuilt}`;
      const html = `<title>${title}</title>${cartHtml}<script>setInterval(() => { debugger; })</script>`;
      await fixture.openUserTab(fixture.server.servePage(html, { host: 'localhost' }));
      if (isRebuilt) await buildCart(shiftedSource);
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: title });
      await clickButton();
      await (isRebuilt ? assertNoLocation() : assertLocation('src/cart.ts', 8));
      assert.match(await clickButton(), /The cart is empty/);
    });
  }

  it('reports an error in a cross-site frame', async () => {
    await buildCart(cartSource);
    await fixture.openHtml(`<iframe src="${fixture.server.servePage(cartHtml, { host: 'localhost' })}"></iframe>`);
    await clickButton();
    await assertLocation('src/cart.ts', 8);
  });

  describe("Vite's development server", () => {
    async function openWithVite(root, entryPath = '/src/cart.ts', serverOptions) {
      viteServer = await startViteServer(root, entryPath, serverOptions);
      await fixture.navigateTo(viteServer.resolvedUrls.local[0]);
    }

    it('selects the application of a monorepo by content', async () => {
      await writeFiles(fixture.workspaceDirectory, {
        'src/cart.ts': otherSource,
        'apps/admin/src/cart.ts': cartSource,
      });
      await openWithVite(join(fixture.workspaceDirectory, 'apps/admin'));
      await clickButton();
      await assertLocation('apps/admin/src/cart.ts', 8);
    });

    it('omits the location for a project outside the workspace', async () => {
      const root = createTempDirectory();
      await writeFiles(root, { 'src/cart.ts': cartSource });
      await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': otherSource });
      await openWithVite(root);
      await clickButton();
      await assertNoLocation();
    });

    it('reports the line of a JavaScript file whose imports Vite rewrites', async () => {
      await writeFiles(fixture.workspaceDirectory, {
        'src/message.js': `export const message = 'Empty';`,
        'src/main.js': `// Entry point\nimport {\n  message,\n} from './message';\nonclick = () => {\n  throw new Error(message + import.meta.env.MODE);\n};\n`,
      });
      await openWithVite(fixture.workspaceDirectory, '/src/main.js');
      await clickButton();
      await assertLocation('src/main.js', 6);
    });

    it('distinguishes the versions of a module after hot reload', async () => {
      const hotSource = `import.meta.hot!.accept(() => (document.title = 'Updated'));\n`;
      await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': cartSource + hotSource });
      await openWithVite(fixture.workspaceDirectory, '/src/cart.ts', {});
      await waitUntil(() => viteServer.ws.clients.size);
      await writeFiles(fixture.workspaceDirectory, { 'src/cart.ts': shiftedSource + hotSource });
      await waitUntil(() => fixture.evaluateInPage(`document.title === 'Updated'`));
      // The listeners of both versions run.
      await clickButton();
      await assertLocation('src/cart.ts', 15);
      const text = await fixture.callToolForText('chrome_inspect', { what: 'console' });
      assert.match(text, /computeTotal \(\/src\/cart\.ts:\d+:\d+\) \(position in the loaded script/);
    });
  });

  describe('a script without a map', () => {
    const script = `// Café\nonclick = () => {\n  throw new Error('Empty');\n};\n`;

    async function serveFiles(directory, files) {
      await writeFiles(directory, files);
      await serveDirectory(fixture.server, directory);
    }

    it('reports the line in the directory that is served', async () => {
      await writeFiles(fixture.workspaceDirectory, { 'cart.js': `\n${script}` });
      await serveFiles(join(fixture.workspaceDirectory, 'public'), { 'cart.js': script });
      await openPage();
      await clickButton();
      await assertLocation('public/cart.js', 3);
    });

    it('omits the location after an edit', async () => {
      await serveFiles(fixture.workspaceDirectory, { 'cart.js': script });
      await openPage();
      await serveFiles(fixture.workspaceDirectory, { 'cart.js': `\n${script}` });
      await clickButton();
      await assertNoLocation();
    });

    for (const [name, html, line] of [
      ['an inline script', `<button>Count</button>\n<script>\n${script.replace('é', 'e')}</script>\n`, 5],
      ['an event handler attribute', `<h1>Cart</h1>\n<button onclick="missing()">Count</button>\n`, 2],
    ]) {
      it(`reports the line of ${name}, although the server appends markup`, async () => {
        await writeFiles(fixture.workspaceDirectory, { 'cart.html': html });
        await fixture.navigateTo(
          fixture.server.addRoute('/cart.html', { body: `${html}<script></script>` }, 'localhost'),
        );
        await clickButton();
        await assertLocation('cart.html', line);
        await writeFiles(fixture.workspaceDirectory, { 'cart.html': `\n${html}` });
        await assertNoLocation();
      });
    }

    it('reports the line of a syntax error', async () => {
      await serveFiles(fixture.workspaceDirectory, { 'cart.js': '\nconst = 1;\n' });
      await openPage();
      await assertLocation('cart.js', 2);
    });
  });
});
