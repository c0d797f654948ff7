import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const tempDirectories = [];
process.once('exit', () =>
  tempDirectories.forEach((directory) => rmSync(directory, { recursive: true, force: true, maxRetries: 5 })),
);

/** Creates a temporary directory that is removed when the process exits. */
export function createTempDirectory(name = 'test') {
  tempDirectories.push(mkdtempSync(join(tmpdir(), `lanyard-${name}-`)));
  return tempDirectories.at(-1);
}
