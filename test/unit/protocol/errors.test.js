import assert from 'node:assert/strict';
import {
  deserializeError,
  formatErrorForAgent,
  formatErrorForUser,
  formatStackTrace,
  hasErrorCode,
  hasErrorReason,
  LanyardError,
  requestUserAction,
  serializeError,
  toLanyardError,
} from '../../../src/protocol/rpc/errors.ts';

const allFields = { reason: 'noMatch', details: ['first', 'second'], remedy: 'Ask the user.', userRemedy: 'Retry.' };
const createFullError = (cause) => new LanyardError('NOT_FOUND', 'No match.', { ...allFields, cause });
const sendAsJson = (error) => deserializeError(JSON.parse(JSON.stringify(serializeError(error))));
const getFields = ({ code, message, reason, details, remedy, userRemedy }) => ({
  code,
  message,
  reason,
  details,
  remedy,
  userRemedy,
});
const listLabels = (trace) => trace.split('\n').filter((line) => !line.startsWith('    at '));

describe('LanyardError', () => {
  it('keeps its fields and becomes the cause when it is wrapped', () => {
    const error = createFullError();
    const wrapper = error.wrap('Outer.', 'TIMEOUT');
    assert.deepEqual(getFields(wrapper), { ...allFields, code: 'TIMEOUT', message: 'Outer.' });
    assert.equal(wrapper.cause, error);
    assert.equal(error.wrap('Outer.').code, 'NOT_FOUND');
  });

  it('is created from any thrown value, with that value as its cause', () => {
    const error = createFullError();
    assert.equal(toLanyardError(error, 'TIMEOUT'), error);
    const cause = new TypeError('Invalid type.');
    assert.deepEqual([toLanyardError(cause).code, toLanyardError(cause).cause], ['INTERNAL', cause]);
    const { code, message } = toLanyardError('text', 'BROWSER_ERROR');
    assert.deepEqual([code, message], ['BROWSER_ERROR', 'text']);
  });

  it('is matched by code and reason, unlike another error with the same properties', () => {
    const matchError = (error) => [
      hasErrorCode(error, 'TIMEOUT', 'NOT_FOUND'),
      hasErrorReason(error, 'policy', 'noMatch'),
    ];
    assert.deepEqual(matchError(createFullError()), [true, true]);
    assert.deepEqual(matchError(new LanyardError('LOCKED', 'Locked.')), [false, false]);
    assert.deepEqual(matchError(Object.assign(new Error(), { code: 'NOT_FOUND', reason: 'noMatch' })), [false, false]);
  });
});

describe('error serialization', () => {
  it('preserves every field, also an absent or empty one', () => {
    for (const error of [
      createFullError(),
      new LanyardError('LOCKED', 'Locked.'),
      new LanyardError('NOT_ALLOWED', 'Not allowed.', { remedy: 'Wait.', userRemedy: '' }),
    ]) {
      assert.ok(sendAsJson(error) instanceof LanyardError);
      assert.deepEqual(getFields(sendAsJson(error)), getFields(error));
    }
  });

  it("preserves the sender's stack trace across two hops, without the message of a cause", () => {
    const error = createFullError(new TypeError('canary'));
    const receivedError = sendAsJson(sendAsJson(error));
    assert.ok(formatStackTrace(receivedError).endsWith(`\nCaused by ${formatStackTrace(error)}`));
    assert.doesNotMatch(JSON.stringify(serializeError(error)), /canary/);
  });

  it('accepts an error without a stack trace', () => {
    assert.deepEqual(listLabels(formatStackTrace(deserializeError({ code: 'LOCKED', message: 'Locked.' }))), [
      'LOCKED',
    ]);
  });
});

describe('formatErrorForAgent', () => {
  it('returns the message and the remedy, without the details', () => {
    assert.equal(formatErrorForAgent(createFullError()), 'No match. Ask the user.');
    assert.equal(formatErrorForAgent(new Error('Failed.')), 'Failed.');
  });
});

describe('formatErrorForUser', () => {
  const formatFields = (fields) => formatErrorForUser(new LanyardError('LOCKED', 'Locked.', fields));

  it('returns the message, userRemedy and one line for each detail', () => {
    assert.equal(formatErrorForUser(createFullError()), 'No match. Retry.\nfirst\nsecond');
    assert.equal(formatErrorForUser('Failed.'), 'Failed.');
  });

  it('falls back to remedy only if userRemedy is undefined', () => {
    assert.equal(formatFields({ remedy: 'Wait.' }), 'Locked. Wait.');
    assert.equal(formatFields({ remedy: 'Wait.', userRemedy: '' }), 'Locked.');
  });

  it('addresses the user directly in a requested action', () => {
    const remedies = requestUserAction("run 'Chrome: Authorize'");
    assert.equal(formatFields(remedies), "Locked. Run 'Chrome: Authorize'.");
    assert.equal(remedies.remedy, "Ask the user to run 'Chrome: Authorize'.");
  });
});

describe('formatStackTrace', () => {
  it('lists the label and the frames of an error and of each cause', () => {
    const trace = formatStackTrace(createFullError(new RangeError('canary', { cause: new TypeError('canary') })));
    assert.deepEqual(listLabels(trace), ['NOT_FOUND noMatch', 'Caused by RangeError', 'Caused by TypeError']);
    for (const section of trace.split('Caused by ')) assert.match(section, /^ {4}at .*errors\.test\.js/m);
  });

  for (const [title, message] of Object.entries({
    'one line': 'canary',
    'several lines': 'canary\ncanary',
    'a line that imitates a frame': 'Failed.\n    at canary (canary.js:1:1)\n    at canary',
    'only a line that imitates a frame': '\n    at canary (canary.js:1:1)',
    'a replacement pattern': "$& $'\n    at canary",
  }))
    it(`omits a message with ${title}`, () => {
      const trace = formatStackTrace(new LanyardError('SCRIPT_ERROR', message, { cause: new Error(message) }));
      assert.deepEqual(listLabels(trace), ['SCRIPT_ERROR', 'Caused by Error']);
      assert.doesNotMatch(trace, /canary/);
    });

  it('omits details, remedies and a cause that is not an Error', () => {
    const fields = { details: ['    at canary'], remedy: 'canary', userRemedy: 'canary', cause: '    at canary' };
    assert.doesNotMatch(formatStackTrace(new LanyardError('AMBIGUOUS', 'Ambiguous.', fields)), /canary/);
    assert.equal(formatStackTrace('canary'), '');
  });
});
