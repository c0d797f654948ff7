import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

async function readPackageNotice(packageDirectory) {
  const { name, version, license } = JSON.parse(await readFile(join(packageDirectory, 'package.json'), 'utf8'));
  const licenseFiles = (await readdir(packageDirectory)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = await Promise.all(licenseFiles.map((file) => readFile(join(packageDirectory, file), 'utf8')));
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts.map((text) => text.trim())].join('\n\n');
}

/** Writes to `outputPath` the license of each package in the outputs of esbuild's `metafiles` or in `copiedFiles`. */
export async function writeNotices(metafiles, copiedFiles, outputPath) {
  const packageDirectories = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([file]) => file)
    .concat(copiedFiles)
    .flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = await Promise.all([...new Set(packageDirectories)].sort().map(readPackageNotice));
  await writeFile(outputPath, `${['Lanyard bundles these packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
