import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { JobRunner } from '../../../src/jobs/job-runner.ts';

const bundlePathsByEntry = new Map();

function bundleJobThread(entry) {
  const directory = mkdtempSync(join(tmpdir(), 'lanyard-worker-'));
  process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
  const outfile = join(directory, 'worker.cjs');
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: 'node', format: 'cjs', logLevel: 'error' });
  return outfile;
}

/**
 * Returns a `JobRunner` for the thread module `entry`, bundled once per process. An idle runner does not keep the
 * process alive.
 */
export function createJobRunner(entry = fileURLToPath(new URL('../../../src/jobs/job-thread.ts', import.meta.url))) {
  if (!bundlePathsByEntry.has(entry)) bundlePathsByEntry.set(entry, bundleJobThread(entry));
  return new JobRunner(bundlePathsByEntry.get(entry));
}
