import assert from 'node:assert/strict';
import { InputDeliveryLog } from '../../stress/soak/input-delivery-log.js';

describe('InputDeliveryLog', () => {
  it('reports a lost, duplicated, misreported or unexpected input, and accepts a correctly reported one', () => {
    const createTimeoutResult = (text) => ({ error: 'TIMEOUT', text });
    for (const [result, deliveredInputIds, isViolation] of [
      [{ text: 'Done.' }, ['a'], false],
      [{ text: 'Done.' }, [], true],
      [{ text: 'Done.' }, ['a', 'a'], true],
      [{ text: 'Done.' }, ['a', 'b'], true],
      [createTimeoutResult('No answer.'), [], false],
      [createTimeoutResult('No answer.'), ['a'], true],
      [createTimeoutResult('Step 1 sent its input.'), ['a'], false],
      [createTimeoutResult('Step 1 sent its input.'), ['a', 'a'], true],
    ]) {
      const deliveryLog = new InputDeliveryLog();
      deliveryLog.expectInputs('app.test', ['a'])(result);
      for (const inputId of deliveredInputIds) deliveryLog.recordDelivery('app.test', inputId);
      assert.equal(
        deliveryLog.listViolations().length,
        Number(isViolation),
        JSON.stringify([result, deliveredInputIds]),
      );
    }
  });
});
