import { readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { logStep, rootDirectory, runProcessOrThrow } from './subprocess.js';

export const vsixPath = resolve(process.env.LANYARD_VSIX || join(rootDirectory, 'lanyard.vsix'));
const readmePath = 'dist/README.md';

export async function buildBundles() {
  logStep('Building');
  await runProcessOrThrow(process.execPath, ['scripts/build.js']);
}

/** The Marketplace resolves a relative link only against a `repository`. Without one, links become plain paths. */
async function writeReadme() {
  const [readme, manifest] = await Promise.all(
    ['README.md', 'package.json'].map((name) => readFile(join(rootDirectory, name), 'utf8')),
  );
  const readmeWithoutLinks = readme
    .replace(/^!\[.*\n\n/gm, '')
    .replace(/\[(.+?)\]\(([\w./-]+)\)/g, (_link, text, file) => (text === file ? text : `${text} (\`${file}\`)`));
  await writeFile(join(rootDirectory, readmePath), JSON.parse(manifest).repository ? readme : readmeWithoutLinks);
}

export async function buildVsix() {
  await buildBundles();
  logStep('Packaging');
  await writeReadme();
  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd: rootDirectory,
    packagePath: vsixPath,
    readmePath,
    dependencies: false,
    allowMissingRepository: true,
  });
}
