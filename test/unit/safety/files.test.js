import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { FileAccess } from '../../../src/safety/files/file-access.ts';
import { createLocalWorkspace } from '../../support/local-workspace.js';

describe('FileAccess', () => {
  let root, files, prompts, getAnswer, controller;
  const resolvePath = (path) => join(root, path);
  const promptQueue = {
    async showModal(...prompt) {
      prompts.push(prompt);
      return getAnswer();
    },
  };
  const createFileAccess = (workspace) => (files = new FileAccess(workspace, promptQueue, resolvePath('app/state')));
  const readAsText = async (path, maxBytes = 100) => {
    const { bytes } = await files.read(path, { purpose: 'upload it to a.test', maxBytes, signal: controller.signal });
    return Buffer.from(bytes).toString();
  };
  const saveText = (path, text = 'new') => files.save(path, Buffer.from(text), controller.signal);

  beforeEach(() => {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'lanyard-files-')));
    for (const path of [
      'app/my docs/a.txt',
      'app/.env',
      'app/.git/config',
      'app/tls.pem',
      'app/state/secret.txt',
      'api/b.txt',
      'app-other/c.txt',
    ]) {
      mkdirSync(dirname(resolvePath(path)), { recursive: true });
      writeFileSync(resolvePath(path), path);
    }
    [prompts, getAnswer, controller] = [[], () => 'Deny', new AbortController()];
    createFileAccess(createLocalWorkspace(resolvePath('app')));
  });
  afterEach(() => rmSync(root, { recursive: true }));

  it('reads a workspace file without a prompt, in any path notation', async () => {
    const file = resolvePath('app/my docs/a.txt');
    for (const path of [
      'my docs/a.txt',
      ' "./my docs/a.txt" ',
      'my docs\\a.txt',
      'x/../my docs/a.txt',
      file,
      pathToFileURL(file).href,
      `~/${relative(homedir(), file)}`,
    ]) {
      assert.equal(await readAsText(path), 'app/my docs/a.txt', path);
    }
    assert.deepEqual(prompts, []);
  });

  it("prompts with the file's name before reading a secret or external file, also through a symlink", async () => {
    symlinkSync(resolvePath('app-other/c.txt'), resolvePath('app/out.txt'));
    symlinkSync(resolvePath('app/.env'), resolvePath('app/notes.txt'));
    for (const [path, name] of [
      ['.env'],
      ['tls.pem'],
      ['.git/config'],
      ['notes.txt', '.env'],
      ['../app-other/c.txt', resolvePath('app-other/c.txt')],
      ['out.txt', resolvePath('app-other/c.txt')],
    ]) {
      await assert.rejects(readAsText(path), { code: 'DECLINED' });
      const [question, detail, buttons] = prompts.pop();
      assert.equal(question, `Let the agent read ${name ?? path}?`);
      assert.match(detail, /upload it to a\.test/);
      assert.deepEqual(buttons, ['Deny', 'Allow']);
    }
    getAnswer = () => 'Allow';
    assert.equal(await readAsText('.env'), 'app/.env');
  });

  it("never reads or writes Lanyard's home directory", async () => {
    getAnswer = () => 'Allow';
    symlinkSync(resolvePath('app/state'), resolvePath('app/alias'));
    for (const path of ['state/secret.txt', 'alias/secret.txt', '../.lanyard/x.txt']) {
      await assert.rejects(readAsText(path), { code: 'NOT_ALLOWED' });
      await assert.rejects(saveText(path), { code: 'NOT_ALLOWED' });
    }
  });

  it('rejects each kind of invalid path with its error code', async () => {
    symlinkSync(resolvePath('app/loop'), resolvePath('app/loop'));
    for (const [path, code] of [
      ['none.txt', 'NOT_FOUND'],
      ['my docs', 'INVALID_INPUT'],
      [' ', 'INVALID_INPUT'],
      ['a\0.txt', 'INVALID_INPUT'],
      ['https://a.test/a.png', 'INVALID_INPUT'],
      ['loop', 'FILE_ERROR'],
    ]) {
      await assert.rejects(readAsText(path), { code }, path);
    }
    await assert.rejects(readAsText('.env', 3), { code: 'TOO_LARGE', message: /3 bytes/ });
    await assert.rejects(saveText('my docs/a.txt/b.txt'), { code: 'FILE_ERROR' });
    assert.deepEqual(prompts, []);
  });

  it('creates missing directories, and overwrites a file that it saved without a prompt until the file is edited', async () => {
    assert.equal(await saveText(resolvePath('app/out/rows.CSV'), 'one'), 'out/rows.CSV');
    await saveText('out/rows.CSV', 'two');
    assert.equal(readFileSync(resolvePath('app/out/rows.CSV'), 'utf8'), 'two');
    writeFileSync(resolvePath('app/out/rows.CSV'), 'own');
    await assert.rejects(saveText('out/rows.CSV'), { code: 'DECLINED' });
    assert.equal(readFileSync(resolvePath('app/out/rows.CSV'), 'utf8'), 'own');
  });

  it('prompts before overwriting a file that it did not save, but not in checkSavePath', async () => {
    await files.checkSavePath('my docs/a.txt');
    assert.deepEqual(prompts, []);
    getAnswer = () => 'Allow';
    await saveText('my docs/a.txt');
    assert.equal(prompts.length, 1);
    assert.equal(readFileSync(resolvePath('app/my docs/a.txt'), 'utf8'), 'new');
  });

  it('rejects saving code, settings or an external file, also through a dangling symlink', async () => {
    symlinkSync(resolvePath('app-other'), resolvePath('app/away'));
    symlinkSync('../app-other/new.txt', resolvePath('app/dangling.txt'));
    symlinkSync('run.sh', resolvePath('app/script.txt'));
    symlinkSync('.git', resolvePath('app/plain'));
    for (const path of [
      'a.js',
      'a.svg',
      '.vscode/tasks.json',
      '.mcp.json',
      '../app-other/a.txt',
      'away/x/a.txt',
      'dangling.txt',
      'script.txt',
      'plain/a.txt',
    ]) {
      await assert.rejects(files.checkSavePath(path), { code: 'NOT_ALLOWED' }, path);
      await assert.rejects(saveText(path), { code: 'NOT_ALLOWED' }, path);
    }
    assert.ok(!existsSync(resolvePath('app-other/new.txt')));
  });

  it('ignores an approval that arrives after the call is aborted', async () => {
    getAnswer = () => {
      controller.abort(new Error('revoked'));
      return 'Allow';
    };
    await assert.rejects(saveText('my docs/a.txt'), /revoked/);
    assert.equal(readFileSync(resolvePath('app/my docs/a.txt'), 'utf8'), 'app/my docs/a.txt');
  });

  it('ignores an approval if the file became a symlink during the prompt', async () => {
    getAnswer = () => {
      rmSync(resolvePath('app/.env'));
      symlinkSync(resolvePath('api/b.txt'), resolvePath('app/.env'));
      return 'Allow';
    };
    await assert.rejects(readAsText('.env'), /became a symbolic link/);
  });

  it('supports a workspace folder that is a symlink', async () => {
    symlinkSync(resolvePath('app'), resolvePath('.linked'));
    createFileAccess(createLocalWorkspace(resolvePath('.linked')));
    assert.equal(await saveText('a.md'), 'a.md');
  });

  it('resolves paths in a multi-root workspace', async () => {
    createFileAccess(createLocalWorkspace(resolvePath('app'), resolvePath('api')));
    assert.deepEqual([await readAsText('b.txt'), await readAsText('api/b.txt')], ['api/b.txt', 'api/b.txt']);
    assert.deepEqual([await saveText('x.md'), await saveText('api/y.md')], ['app/x.md', 'api/y.md']);
    assert.ok(existsSync(resolvePath('api/y.md')));
  });

  it('without a workspace folder, reads only an absolute path and only after a prompt', async () => {
    createFileAccess(createLocalWorkspace());
    await assert.rejects(readAsText('b.txt'), /no workspace folder is open/);
    await assert.rejects(saveText(resolvePath('a.txt')), /No workspace folder is open/);
    await assert.rejects(readAsText(resolvePath('api/b.txt')), { code: 'DECLINED' });
  });

  it('in a remote workspace, prompts before reading through a symlink and never saves through one', async () => {
    symlinkSync(resolvePath('api'), resolvePath('app/link'));
    createFileAccess({ ...createLocalWorkspace(resolvePath('app')), isLocal: () => false });
    assert.equal(await readAsText('my docs/a.txt'), 'app/my docs/a.txt');
    await assert.rejects(readAsText('link/b.txt'), { code: 'DECLINED' });
    await assert.rejects(saveText('link/new.txt'), { code: 'NOT_ALLOWED' });
    await assert.rejects(readAsText('~/a.txt'), { code: 'INVALID_INPUT' });
  });

  it('follows the path rules of a Windows workspace', async () => {
    const writtenPaths = [];
    createFileAccess({
      getWorkspaceFolders: () => ['C:\\Work\\app'],
      isLocal: () => false,
      stat: async () => undefined,
      writeFile: async (path) => writtenPaths.push(path),
    });
    for (const path of [
      'out/a.csv',
      'out\\a.csv',
      'c:/work/APP/out/a.csv',
      '/c:/Work/app/out/a.csv',
      'file:///c%3A/Work/app/out/a.csv',
    ]) {
      assert.equal(await saveText(path), 'out/a.csv', path);
    }
    for (const path of [
      'D:\\a.csv',
      '..\\a.csv',
      'a.js:b.txt',
      'nul.txt',
      'out.\\a.txt',
      'GIT~1\\a.txt',
      '\\\\share\\x\\a.txt',
      'C:a.txt',
    ]) {
      await assert.rejects(saveText(path), { code: /NOT_ALLOWED|INVALID_INPUT/ }, path);
    }
    assert.deepEqual(new Set(writtenPaths.map((path) => path.toLowerCase())), new Set(['c:\\work\\app\\out\\a.csv']));
  });
});
