import assert from 'node:assert/strict';
import { startOutputLog } from '../../../src/editor/output-log.ts';
import { startFixtureServer } from '../../support/fixture-server.js';
import { startEngine } from '../../support/engine.js';

// Runs in plain Node, because the tests' code-server lacks the native module that writes output channels.
describe('the output log', () => {
  let engine, server;
  before(async () => ([engine, server] = await Promise.all([startEngine(), startFixtureServer()])));
  after(() => Promise.all([engine?.close(), server?.close()]));

  it('contains lease events and tool calls, at the level Debug phases and stack traces, and no input, URL or page text', async () => {
    const lines = [];
    const debugLines = [];
    startOutputLog(engine.lanyard, {
      info: (line) => lines.push(line),
      debug: (line) => debugLines.push(line),
      error: (line) => lines.push(line),
    });
    await engine.grantLease();
    assert.match(
      await engine.navigateTo(server.servePage('<title>Diary</title><h1>Diary</h1>', { path: '/diary' })),
      /Diary/,
    );
    await engine.runSteps({ action: 'click', target: 'button "Burn the diary"' });
    engine.revokeLease();
    const log = lines.join('\n');
    assert.match(log, /Agents may [^]*chrome_navigate ok in \d+ ms[^]*chrome_act NOT_FOUND[^]*Lease revoked/);
    assert.doesNotMatch(log, /diary/i);
    const debugLog = debugLines.join('\n');
    assert.match(debugLog, /^Action \w+ \(start, duration, phase\):$/m);
    assert.match(debugLog, /^ +\d+\.\d ms +\d+\.\d ms {2}render$/m);
    assert.match(debugLog, /^Action \w+: NOT_FOUND noMatch\n {4}at /m);
    assert.doesNotMatch(debugLog, /diary/i);
  });
});
