import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { logStep, runNpm, rootDirectory } from './subprocess.js';

const readJson = (...pathSegments) => JSON.parse(readFileSync(join(rootDirectory, ...pathSegments), 'utf8'));

/** Runs `npm ci` unless every locked package is installed. Callers must not import packages before this resolves. */
export async function installDependencies() {
  const isInstalled = ([packageDirectory, { version, optional }]) =>
    existsSync(join(rootDirectory, packageDirectory, 'package.json'))
      ? readJson(packageDirectory, 'package.json').version === version
      : optional;
  const lockedPackages = Object.entries(readJson('package-lock.json').packages).filter(
    ([packageDirectory]) => packageDirectory !== '',
  );
  if (lockedPackages.every(isInstalled)) return;
  logStep('Installing packages');
  await runNpm(['ci', '--include=dev']);
}
