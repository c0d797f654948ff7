import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { serveWidget } from '../../fixtures/widget-pages.js';
import { findRef, assertSuccess } from '../../support/results/result-parsers.js';

describe('third-party widgets', () => {
  const fixture = useBrowserFixture();
  const openWidget = async (name, query = '') => fixture.navigateTo((await serveWidget(fixture.server, name)) + query);
  const getWidgetModel = () => fixture.evaluateInPage('model()');
  const runStepsSuccessfully = async (...steps) => {
    const result = await fixture.runSteps(...steps);
    assertSuccess(result);
    return result;
  };
  const createFillStep = (target, text) => ({ action: 'fill', target, text });
  const createSelectStep = (target, ...values) => ({ action: 'select', target, values });
  const createClickStep = (target) => ({ action: 'click', target });

  it('updates the state of controlled React inputs', async () => {
    const snapshot = await openWidget('react');
    assert.match(await runStepsSuccessfully(createFillStep('name', 'Ann')), /Hello Ann/);
    await runStepsSuccessfully(
      createSelectStep('size', 'L'),
      { action: 'check', target: 'gift' },
      createFillStep('day', '2027-05-06'),
      createClickStep(findRef(snapshot, 'Like')),
    );
    assert.deepEqual(await getWidgetModel(), {
      name: 'Ann',
      size: 'L',
      gift: true,
      day: '2027-05-06',
      likes: 1,
      flavour: null,
      extras: [],
    });
  });

  it('selects one or several options in react-select', async () => {
    await openWidget('react');
    await runStepsSuccessfully(
      createSelectStep('Flavour', 'Vanilla'),
      createSelectStep('Extras', 'Strawberry', 'chocolate'),
    );
    const { flavour, extras } = await getWidgetModel();
    assert.deepEqual([flavour, extras], ['vanilla', ['strawberry', 'chocolate']]);
    assert.match(
      await fixture.runSteps(createSelectStep('Flavour', 'Mint')),
      /^error NOT_FOUND[^]*Chocolate \| Strawberry/,
    );
    assert.equal((await getWidgetModel()).flavour, 'vanilla');
  });

  for (const editor of ['lexical', 'prosemirror', 'codemirror']) {
    it(`fills and types exact multi-line text in ${editor}`, async () => {
      await openWidget(editor);
      const text = 'First (line\n  日本語 👍\nthird "line';
      await runStepsSuccessfully(createFillStep('#it', text));
      assert.equal(await getWidgetModel(), text);
      await runStepsSuccessfully(createFillStep('#it', 'one'), { action: 'type', text: ' two\nthree' });
      assert.equal(await getWidgetModel(), 'one two\nthree');
      await runStepsSuccessfully(createFillStep('#it', ''));
      assert.equal(await getWidgetModel(), '');
    });
  }

  for (const mode of ['native', 'pointer']) {
    it(`reorders a SortableJS list by ${mode} dragging`, async () => {
      await openWidget('sortable', `?${mode}`);
      assert.match(
        await runStepsSuccessfully({ action: 'drag', target: 'Alpha', to: 'Gamma' }),
        /Beta[^]*Gamma[^]*Alpha[^]*Delta/,
      );
      assert.deepEqual(await getWidgetModel(), ['Beta', 'Gamma', 'Alpha', 'Delta']);
    });
  }

  it('picks and types dates in flatpickr', async () => {
    await openWidget('flatpickr');
    assert.match(await fixture.runSteps(createFillStep('Arrival', '2027-03-09')), /^error NOT_ACTIONABLE.*click it/);
    const calendarReport = await runStepsSuccessfully(createClickStep('Arrival'));
    assert.match(
      await runStepsSuccessfully(createClickStep(findRef(calendarReport, 'March 9, 2027'))),
      /"Arrival" e\d+ = "2027-03-09"/,
    );
    await runStepsSuccessfully(createFillStep('Departure', '2027-04-20'), { action: 'press', key: 'Enter' });
    assert.deepEqual(await getWidgetModel(), ['2027-03-09', '2027-04-20']);
  });

  it('scrolls, selects and edits in a virtualized AG Grid', async () => {
    const snapshot = await openWidget('grid');
    assert.match(snapshot, /virtual.*5001 rows/);
    const scrolledSnapshot = await runStepsSuccessfully({ action: 'scroll', target: '#it', dy: 40 * 4000 });
    assert.doesNotMatch(scrolledSnapshot, /Customer 3\b/);
    const checkboxRef = findRef(
      scrolledSnapshot.split('\n').find((line) => line.includes('Customer 4003')),
      'checkbox',
    );
    await runStepsSuccessfully(
      { action: 'check', target: checkboxRef },
      { ...createClickStep('Town 4003'), count: 2 },
      createFillStep('.ag-cell-inline-editing', 'Oslo'),
      { action: 'press', key: 'Enter' },
    );
    assert.deepEqual(await getWidgetModel(), [{ name: 'Customer 4003', city: 'Oslo' }]);
  });

  it('operates Shoelace components', async () => {
    await openWidget('shoelace');
    await runStepsSuccessfully(
      createFillStep('Name', 'Ann'),
      { action: 'check', target: 'Agree' },
      { action: 'check', target: 'sl-switch' },
      createFillStep('Volume', '30'),
      createSelectStep('Size', 'Large'),
    );
    assert.match(await runStepsSuccessfully(createClickStep('Review')), /dialog "Summary" e\d+ modal[^]*All is well/);
    assert.deepEqual(await getWidgetModel(), ['Ann', true, true, 30, 'l', true]);
  });
});
