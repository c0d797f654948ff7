import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { assessRisk } from '../../../src/safety/risk/assess-risk.ts';
import { sharedDataDirectory, describeWithSharedData } from '../../support/shared-data.js';
import { usePageModules } from '../../support/page-modules.js';
import { labeledControls } from '../../fixtures/risk-controls/labeled-controls.js';
import {
  renderTextarea,
  renderButton,
  renderField,
  renderForm,
  renderIcon,
} from '../../fixtures/risk-controls/markup.js';

function getActionKind({ action, key }, control) {
  if (action === 'fill') return 'type';
  if (action === 'select') return 'choose';
  if (key === 'Delete') return control.field ? 'type' : 'delete-key';
  return key?.endsWith('Enter') && control.field ? 'enter' : 'activate';
}

describe('confirmation levels', () => {
  const openPage = usePageModules('risk/control-descriptor.ts');
  const getControlDescriptor = async (html, path) =>
    (await openPage(html, path)).$eval('#it', (element) => lanyard.computeControlDescriptor(element));

  for (const { title, html, path, step, level } of labeledControls) {
    it(`${level}: ${title}`, async () => {
      const control = await getControlDescriptor(html, path);
      assert.equal(assessRisk({ kind: getActionKind(step, control), control, option: step.text }).level, level);
    });
  }

  it('shows the text that would be sent', async () => {
    const control = await getControlDescriptor(
      renderForm('Mail', renderField('To', 'value="a@example.com"') + renderTextarea('Body', 'Hi'), 'Send'),
    );
    assert.deepEqual(assessRisk({ kind: 'activate', control }), {
      level: 'pre-approval',
      kind: 'send',
      actionDescription: 'send or post in your name',
      text: 'To: a@example.com\nBody: Hi',
    });
  });

  it('omits secret values from the control descriptor', async () => {
    const fields =
      renderField('Password', 'id="it" type="password" value="hunter2"') + renderField('CVC', 'value="9731"');
    const control = await getControlDescriptor(renderForm('Account', fields, 'Save'), '/account');
    assert.equal(control.fields.filter(({ secret, filled }) => secret && filled).length, 2);
    assert.doesNotMatch(
      JSON.stringify({ ...control, url: '', submitter: { ...control.submitter, url: '' } }),
      /hunter2|9731/,
    );
  });

  it('requires confirmation only for a drop on a trash target', async () => {
    const assessDropLevel = async (html) =>
      assessRisk({ kind: 'drop', control: await getControlDescriptor(html) }).level;
    assert.equal(await assessDropLevel('<div id="it">Papierkorb</div>'), 'confirmation');
    assert.equal(await assessDropLevel(`<div id="it">${renderIcon('bi bi-trash')}</div>`), 'confirmation');
    assert.equal(
      await assessDropLevel('<div id="it"><h3>Done</h3><p>Delete the old logs from the server</p></div>'),
      'none',
    );
  });

  it('hands off anything in a CAPTCHA frame', async () => {
    const control = {
      ...(await getControlDescriptor(renderButton('Verify'))),
      url: 'https://www.google.com/recaptcha/api2/bframe',
    };
    assert.deepEqual(assessRisk({ kind: 'activate', control }), {
      level: 'hand-off',
      actionDescription: 'solve a CAPTCHA',
    });
  });

  for (const [message, level, promptText] of [
    ['Delete this item?', 'confirmation'],
    ['Are you sure? This cannot be undone.', 'confirmation'],
    ['Are you sure you want to pay $20', 'confirmation'],
    ['Wirklich löschen?', 'confirmation'],
    ['Voulez-vous vraiment supprimer ce fichier ?', 'confirmation'],
    ['¿Seguro que quieres eliminarlo?', 'confirmation'],
    ['确定删除吗', 'confirmation'],
    ['削除してもよろしいですか？', 'confirmation'],
    ['Type DELETE to confirm', 'confirmation', 'DELETE'],
    ['Send this message to 40 people?', 'pre-approval'],
    ['Transfer $500 to savings?', 'hand-off'],
    ['Enter your password', 'hand-off', 'secret'],
    ['Name of the new folder', 'none', 'Reports'],
    ['Item deleted.', 'none'],
    ['删除成功', 'none'],
    ['削除しました', 'none'],
    ['Remove all filters?', 'none'],
    ['Switch to the dark theme?', 'none'],
  ]) {
    it(`${level}: accepting "${message}"`, () => {
      assert.equal(assessRisk({ kind: 'accept-dialog', message, url: 'https://app.test/', promptText }).level, level);
    });
  }

  describeWithSharedData('saved pages', () => {
    it('prompts only for the few links and buttons that publish or create an account', async () => {
      const promptingControls = [];
      let controlCount = 0;
      for (const fileName of readdirSync(`${sharedDataDirectory}pages`)) {
        const page = await openPage(readFileSync(`${sharedDataDirectory}pages/${fileName}`, 'utf8'));
        const descriptorsJson = await page.$$eval('a, button, [role=button], [type=submit]', (elements) =>
          JSON.stringify(elements.map((element) => lanyard.computeControlDescriptor(element))),
        );
        for (const control of JSON.parse(descriptorsJson)) {
          controlCount++;
          if (assessRisk({ kind: 'activate', control }).level !== 'none')
            promptingControls.push(`${fileName}: ${control.name}`);
        }
      }
      assert.ok(controlCount > 3000);
      assert.deepEqual(promptingControls, [
        'medium-1.html: Publish changes',
        'nytimes-1.html: Sign up with Facebook',
        'nytimes-1.html: Sign up with Google',
        'nytimes-1.html: Create Account',
      ]);
    });
  });
});
