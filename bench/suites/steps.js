import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expectInlineText } from '../assertions.js';
import { createClientUrlGetter } from '../fixtures.js';

const pageHtml = `<title>Steps</title><body style="height: 9000px"><form id="form">
  <p><button type="button" onclick="events.push('click')">Add one</button>
  <button type="button" onmouseenter="events.push('hover')">Hint</button>
  <button type="button" ontouchend="events.push('tap')">Touch</button>
  <button type="button" onclick="events.push(confirm('Go on?'))">Ask</button>
  <p><label>Name <input id="field" onkeydown="events.push(event.key)"></label>
  <p><label>Size <select id="size"><option>Small<option>Large</select></label>
  <p><label><input id="gift" type="checkbox"> Gift</label> <label><input id="wrap" type="checkbox" checked> Wrap</label>
  <p><label>Attachment <input id="file" type="file"></label></form>
  <p id="prose">The quick brown fox</p>
  <p id="card" draggable="true">Card</p>
  <p id="tray" ondragover="event.preventDefault()" ondrop="events.push('drop')">Tray</p>
  <script>events = []</script>`;

const resetScript = `events = []; form.reset(); getSelection().empty(); scrollTo(0, 0)`;

/** Each entry is `[step, postcondition, setupStep]`. `postcondition` is evaluated in the page. */
const inputSteps = [
  [{ action: 'click', target: 'Add one' }, `events.join() === 'click'`],
  [{ action: 'fill', target: 'Name', text: 'Hello world' }, `field.value === 'Hello world'`],
  [{ action: 'type', target: 'Name', text: 'Hello world' }, `field.value === 'Hello world'`],
  [{ action: 'press', target: 'Name', key: 'ArrowDown' }, `events.includes('ArrowDown')`],
  [{ action: 'select', target: 'Size', text: 'Large' }, `size.value === 'Large'`],
  [{ action: 'select_text', target: '#prose', text: 'brown' }, `String(getSelection()) === 'brown'`],
  [{ action: 'check', target: 'Gift' }, `gift.checked`],
  [{ action: 'uncheck', target: 'Wrap' }, `!wrap.checked`],
  [{ action: 'tap', target: 'Touch' }, `events.includes('tap')`],
  [{ action: 'scroll', dy: 500 }, `scrollY === 500`],
  [{ action: 'drag', target: '#card', to: '#tray' }, `events.includes('drop')`],
  [{ action: 'upload', target: '#file', paths: ['note.txt'] }, `file.files[0].size === 5`],
  [{ action: 'hover', target: 'Hint' }, `events.includes('hover')`, { action: 'hover', target: '#prose' }],
  [{ action: 'dialog', accept: false }, `events.includes(false)`, { action: 'click', target: 'Ask' }],
];

export const createClients = async (environment) => [
  ...(await environment.createMcpAndEditorClients()),
  await environment.createEngineClient(),
];

/** Returns one case per chrome_act action. Each duration includes the action report. */
export function createCases(server) {
  const getUrl = createClientUrlGetter(server.servePage(pageHtml));
  const runStep = ({ call }, step) => call('chrome_act', { steps: [step] });
  const createCase = (step, check) => ({
    name: step.action,
    roundCount: 5,
    run: (client) => runStep(client, step),
    check,
  });
  return [
    {
      ...createCase({ action: 'navigate' }, expectInlineText('Add one')),
      run: (client) => runStep(client, { action: 'navigate', url: getUrl(client) }),
      setUp: (client) =>
        Promise.all([
          client.navigateTo(getUrl(client)),
          writeFile(join(client.workspaceDirectory, 'note.txt'), 'Hello'),
        ]),
    },
    createCase({ action: 'extract', target: '#prose' }, expectInlineText('The quick brown fox')),
    createCase({ action: 'wait', text: 'quick brown' }, expectInlineText('Done.')),
    ...inputSteps.map(([step, postcondition, setupStep]) => ({
      ...createCase(step, async (_result, { client }) =>
        assert.ok(await client.chrome.evaluateInPage(getUrl(client), postcondition), postcondition),
      ),
      async reset(client) {
        await client.chrome.evaluateInPage(getUrl(client), resetScript);
        if (setupStep) await runStep(client, setupStep);
      },
    })),
  ];
}
