import assert from 'node:assert/strict';
import { buildFunctionBody } from '../../../src/browser/cdp/evaluate/script-transform.ts';
import { requestScriptConsent, evaluateScript } from '../../../src/browser/cdp/evaluate/evaluate-script.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { requireUntrustedText } from '../../support/results/result-parsers.js';

describe('chrome_evaluate', () => {
  const fixture = useBrowserFixture();
  const callEvaluate = (code, extraInput, signal) =>
    fixture.callToolForText('chrome_evaluate', { code, ...extraInput }, signal);
  const evaluateToJson = async (code, extraInput) =>
    JSON.parse(requireUntrustedText(await callEvaluate(code, extraInput)));
  async function openPageAndQueueApproval(html, pageOptions) {
    await fixture.openHtml(html, pageOptions);
    fixture.user.answers.push('Allow');
  }

  it('accepts expressions, statements and functions, under a strict CSP', async () => {
    const policy = "default-src 'none'; require-trusted-types-for 'script'";
    await openPageAndQueueApproval('<title>Shop</title>', { headers: { 'content-security-policy': policy } });
    for (const [code, expected] of [
      ['document.title;', 'Shop'],
      ['{a: 1, b: [2]}', { a: 1, b: [2] }],
      ['await Promise.resolve(3) // three', 3],
      ['const element = 2\nelement * 2', 4],
      ['const a = await 5; return a', 5],
      ['async () => 6', 6],
      ['function () { return 7 }', 7],
      ['// eight\nfunction main() { return 8 };', 8],
      ['nine(); function nine() { return 9 }', 9],
      ['if (false) 0; else 10', 10],
      ['try { null.x } catch { 11 }', 11],
      ['```js\n(() => 12)()\n```', 12],
      ['let n = 0; while (n < 13) n += await 1; n', 13],
      ['window.close', '[function close]'],
    ])
      assert.deepEqual(await evaluateToJson(code), expected, code);
  });

  it('serializes values that JSON cannot represent', async () => {
    await openPageAndQueueApproval('<p id="a">Hello <b>you</b></p><script>own = 5</script>');
    const code = `const loop = { shared: [own] }; loop.self = loop; loop.again = loop.shared;
      ({ loop, node: document.querySelectorAll('p'), map: new Map([['k', new Set([1])]]), pairs: new Map([[1, 2]]),
         odd: [2n ** 70n, undefined, NaN], date: new Date(0), error: new RangeError('far'), window,
         get bad() { throw new Error('no') } })`;
    assert.deepEqual(await evaluateToJson(code), {
      loop: { shared: [5], self: '[circular]', again: [5] },
      node: ["<p id='a'>Hello you</p>"],
      map: { k: [1] },
      pairs: [[1, 2]],
      odd: ['1180591620717411303424n', '[undefined]', '[NaN]'],
      date: '1970-01-01T00:00:00.000Z',
      error: 'RangeError: far',
      window: '[Window]',
      bad: '[throws Error: no]',
    });
    assert.equal(requireUntrustedText(await callEvaluate('void 0')), 'undefined');
    assert.match(await callEvaluate(`Array(1e9).fill('x'.repeat(1e6), 0, 99)`), /^error TOO_LARGE: .* 25 MB/);
  });

  it('runs throwing code exactly once, and does not run code with a syntax error', async () => {
    await openPageAndQueueApproval('<script>runs = 0</script>');
    assert.match(await callEvaluate('runs++; }'), /^error SCRIPT_ERROR: .*nothing ran.*1:8/);
    assert.deepEqual(fixture.user.prompts, []);
    assert.match(await callEvaluate('runs++;\nJSON.parse("{")'), /^error SCRIPT_ERROR: .* line 2\.[^]*SyntaxError/);
    assert.equal(await fixture.evaluateInPage('runs'), 1);
  });

  it('requests consent once per site, shows the code, and uses the site of the target frame', async () => {
    await fixture.openHtml(
      `<iframe src="${fixture.server.servePage('<button>Pay</button>', { host: 'other.test' })}"></iframe>`,
    );
    assert.match(await callEvaluate('window.ran = true'), /^error DECLINED/);
    assert.equal(await fixture.evaluateInPage('typeof ran'), 'undefined');
    assert.match(fixture.user.prompts[0].detail, /window\.ran = true/);
    fixture.user.answers.push('Allow', 'Allow');
    assert.deepEqual([await evaluateToJson('1'), await evaluateToJson('2')], [1, 2]);
    await fixture.runSteps({ action: 'wait', target: 'Pay' });
    const frameResult = await evaluateToJson('(button) => [location.hostname, button === element]', { target: 'Pay' });
    assert.deepEqual(frameResult, ['other.test', true]);
    assert.deepEqual(
      fixture.user.prompts.map(({ message }) => /\w+\.test/.exec(message)[0]),
      ['app.test', 'app.test', 'other.test'],
    );
  });

  it('runs nothing when the page changed during the prompt, or under a read-only lease', async () => {
    await fixture.openHtml('First');
    const otherUrl = fixture.server.servePage('Second', { host: 'other.test' });
    fixture.user.answers.push(async () => {
      await fixture.evaluateInPage(`void (location.href = '${otherUrl}')`);
      await waitUntil(() => fixture.getCurrentTab().url === otherUrl);
      return 'Allow';
    });
    assert.match(await callEvaluate('window.ran = true'), /^error (STALE_REF|PAGE_CHANGED)/);
    assert.equal(await fixture.evaluateInPage('typeof ran'), 'undefined');
    await fixture.grantLease({ readOnly: true });
    assert.match(await callEvaluate('1'), /^error NOT_ALLOWED/);
  });

  it('returns immediately when the call is cancelled', async () => {
    await openPageAndQueueApproval('Waiting');
    const controller = new AbortController();
    const code = `await fetch('/record', {method: 'POST', body: '1'}); await new Promise(() => {})`;
    const result = callEvaluate(code, {}, controller.signal);
    await waitUntil(() => fixture.server.records.includes(1));
    controller.abort();
    assert.match(await result, /^error CANCELLED/);
    assert.equal(await evaluateToJson('1 + 1'), 2);
  });

  for (const code of [
    'for (;;);',
    'await new Promise((done) => setTimeout(done)); for (;;);',
    'for (;;) await null',
    'do try { while (true) {} } catch {} while (true)',
    'for (;;) { iterationCount++; await new Promise((done) => setTimeout(done)) }',
    'new Promise(() => {})',
  ])
    it(`stops \`${code}\` at its deadline, and the tab stays responsive`, async () => {
      await openPageAndQueueApproval('<script>iterationCount = 0</script>');
      const evaluateWithShortTimeout = async (context) =>
        evaluateScript(context, await requestScriptConsent(context, code), buildFunctionBody(code), 300);
      await assert.rejects(fixture.runInCurrentTab(evaluateWithShortTimeout), { code: 'TIMEOUT' });
      const isLoopStoppedScript = `const tick = () => new Promise((done) => setTimeout(done, 5)); const before = iterationCount; await tick(); await tick(); iterationCount === before`;
      await waitUntil(() => evaluateToJson(isLoopStoppedScript));
    });
});
