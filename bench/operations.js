import assert from 'node:assert/strict';

/** Returns the ref that `pattern` captures on the first matching line of `outline` that contains the quoted `name`. */
export function findRef(outline, name, pattern = /\b(e\d+)\b/) {
  const line = outline.split('\n').find((candidate) => candidate.includes(`"${name}`) && pattern.test(candidate));
  assert.ok(line, `No ref for "${name}" in: ${outline}`);
  return pattern.exec(line)[1];
}

/** Implements the benchmark operations with Lanyard's tools. Each module in peers/ implements the same interface. */
const createLanyardOperations = (call) => ({
  navigate: (url) => call('chrome_navigate', { url }),
  snapshot: (scope) => call('chrome_snapshot', { scope }),
  evaluate: (code) => call('chrome_evaluate', { code }),
  screenshot: () => call('chrome_screenshot'),
  findButtonRef: async (name) => findRef((await call('chrome_snapshot')).text, name),
  clickAndObserve: (target) => call('chrome_act', { steps: [{ action: 'click', target }] }),
  async submitForm(values, button) {
    const { text: outline } = await call('chrome_snapshot');
    const fillSteps = Object.entries(values).map(([name, text]) => ({
      action: 'fill',
      target: findRef(outline, name),
      text,
    }));
    await call('chrome_act', { steps: [...fillSteps, { action: 'click', target: findRef(outline, button) }] });
  },
});

export const getOperations = ({ createOperations = createLanyardOperations, call }) => createOperations(call);
