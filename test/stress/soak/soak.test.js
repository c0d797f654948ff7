import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { buildSoakCommand } from './small-disk.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';

describe('the soak', () => {
  let child;
  after(() => child?.kill());

  it('completes one pass through the faults with no lost or duplicated input, changed user tab or residual state', async function () {
    this.timeout(600_000);
    const [program, ...args] = buildSoakCommand([
      '--calls=100',
      '--passes=1',
      '--untimed',
      `--dist=${buildBundlesOnce()}`,
    ]);
    child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    const [report, [exitCode]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    assert.equal(exitCode, 0, report);
    for (const line of report.match(/^.*skipped.*$/gm) ?? []) console.log(`      ${line}`);
  });
});
