import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { sharedDataDirectory, describeWithSharedData } from '../../support/shared-data.js';
import { usePageModules } from '../../support/page-modules.js';

describe('roles and names', () => {
  const openPage = usePageModules(
    'aria/roles.ts',
    'aria/accessible-name.ts',
    'aria/fallback-name.ts',
    'risk/secret-fields.ts',
  );
  const getAccessibleName = (page) =>
    page.$eval('#it', (element) => lanyard.computeAccessibleName(element, lanyard.getRole(element)));

  /** Defines a test for each `[html, expected]` in `cases`. `pageFunction` receives `#it`, or else the first element. */
  function describeCases(title, pageFunction, cases) {
    describe(title, () => {
      for (const [html, expected] of cases) {
        it(html, async () => {
          const page = await openPage(`<body>${html}`);
          assert.equal(await page.$eval(html.includes('id="it"') ? '#it' : 'body > *', pageFunction), expected);
        });
      }
    });
  }

  describeCases('getRole', (element) => lanyard.getRole(element), [
    ['<a>Text</a>', ''],
    ['<a href="/">Text</a>', 'link'],
    ['<div role="fancy BUTTON"></div>', 'button'],
    ['<ul role="none"></ul>', ''],
    ['<button role="presentation"></button>', 'button'],
    ['<div contenteditable></div>', 'textbox'],
    ['<div contenteditable><span id="it" contenteditable></span></div>', ''],
    ['<details><summary id="it"></summary></details>', 'button'],
    ['<input type="password">', 'textbox'],
    ['<input type="date">', 'textbox'],
    ['<input type="file">', 'button'],
    ['<input type="hidden">', ''],
    ['<input list="all"><datalist id="all"></datalist>', 'combobox'],
    ['<select multiple></select>', 'listbox'],
    ['<img alt="">', ''],
    ['<span role="image"></span>', 'img'],
    ['<iframe></iframe>', 'iframe'],
    ['<article><header id="it"></header></article>', ''],
    ['<table><tr><th id="it"></th><td></td></tr></table>', 'rowheader'],
  ]);

  describeCases(
    'computeAccessibleName',
    (element) => lanyard.computeAccessibleName(element, lanyard.getRole(element)),
    [
      ['<button><p><template shadowrootmode="open">Save <slot></slot></template>all</p></button>', 'Save all'],
      ['<p><template shadowrootmode="open"><label for="it">Town</label><input id="it"></template></p>', 'Town'],
      ['<button>&#xf1f8;</button>', ''],
      ['<a href="/">Add&nbsp;to&nbsp;cart</a>', 'Add to cart'],
      ['<input placeholder="Town">', 'Town'],
      ['<div role="treeitem">src<div role="group"><div role="treeitem">a.ts</div></div></div>', 'src'],
      ['<button aria-labelledby="a b"></button><i id="a">Use</i><input id="b" type="password" value="hunter2">', 'Use'],
      ['<label><input id="it" type="checkbox">Keep <input name="cvc" value="123"></label>', 'Keep'],
      ['<button>Key <span contenteditable style="-webkit-text-security: disc">hunter2</span></button>', 'Key'],
    ],
  );

  describeCases('computeAuthorName', (element) => lanyard.computeAuthorName(element), [
    ['<fieldset><legend>Address</legend>Text</fieldset>', 'Address'],
    ['<nav aria-label="Main">Text</nav>', 'Main'],
    ['<ul><li>Text</li></ul>', ''],
  ]);

  describeCases('inferName', (element) => lanyard.inferName(element), [
    ['<button><i class="fa-solid fa-fw fa-trash-can"></i></button>', 'trash can'],
    ['<a class="action-label codicon codicon-close"></a>', 'close'],
    ['<button><svg><use href="/sprite.svg#icon-download"/></svg></button>', 'download'],
    ['<button><svg aria-hidden="true"><title>Zoom in</title></svg></button>', 'Zoom in'],
    ['<button><svg data-testid="DeleteIcon"></svg></button>', 'delete'],
    ['<button><span class="material-icons" aria-hidden="true">more_vert</span></button>', 'more vert'],
    ['<button data-tooltip="Archive"><i class="icon-box"></i></button>', 'Archive'],
    ['<button id=":r1:" class="css-1x9k2"></button>', ''],
    ['<a href="/account/order-history/?page=2"></a>', 'order history'],
    ['<table><tr><td>Town:</td><td><input id="it"></td></tr></table>', 'Town'],
    ['<p><input id="it" type="checkbox"> Remember me</p>', 'Remember me'],
    ['<input name="billing[firstName]">', 'billing first name'],
  ]);

  describeCases('detectSecretKind', (element) => lanyard.detectSecretKind(element), [
    ['<input type="password">', 'password'],
    ['<input name="user[password_confirmation]">', 'password'],
    ['<input style="-webkit-text-security: disc">', 'password'],
    ...[
      'Passwort',
      'Mot de passe',
      'Contraseña',
      '密码',
      'パスワード',
      'Email password',
      'Password for your email',
    ].map((label) => [`<input aria-label="${label}">`, 'password']),
    ['<input autocomplete="one-time-code">', 'one-time-code'],
    ['<input placeholder="Enter the 6-digit code">', 'one-time-code'],
    ['<input placeholder="Verification code from your phone">', 'one-time-code'],
    [`<div><input id="it" maxlength="1">${'<input maxlength="1">'.repeat(5)}</div>`, 'one-time-code'],
    ['<input autocomplete="billing cc-number">', 'card'],
    ['<input type="password" name="cvv">', 'card'],
    ['<input aria-label="Kreditkartennummer">', 'card'],
    ['<input type="checkbox" aria-label="Show password">', undefined],
    ['<input name="town" autocomplete="new-password">', undefined],
    ['<input name="forgot_password_email">', undefined],
    ['<input aria-label="Middle initial" maxlength="1">', undefined],
    ...['Postal code', 'Promo code', 'Search passwords', 'Card title', 'Name on card', 'Password hint', 'Passport'].map(
      (label) => [`<input aria-label="${label}">`, undefined],
    ),
  ]);

  it('still detects a password field after its type changes to text', async () => {
    const page = await openPage('<input id="it" type="password">');
    const kind = await page.$eval('#it', (element) => {
      lanyard.detectSecretKind(element);
      element.type = 'text';
      return lanyard.detectSecretKind(element);
    });
    assert.equal(kind, 'password');
  });

  it('updates the name when the for attribute of a label changes', async () => {
    const page = await openPage('<label for="other">Town</label><input id="it"><input id="other">');
    assert.equal(await getAccessibleName(page), '');
    await page.$eval('label', (label) => label.setAttribute('for', 'it'));
    assert.equal(await getAccessibleName(page), 'Town');
  });

  it('computes a name through 10,000 levels of nesting', async () => {
    const page = await openPage('<button id="it">Deep<span hidden></span></button>');
    const name = await page.$eval('#it', (element) => {
      let innermostElement = element.lastChild;
      for (let depth = 0; depth < 10_000; depth++)
        innermostElement = innermostElement.appendChild(document.createElement('b'));
      // Chrome cannot lay out such a tree, but a hidden label is still traversed.
      element.lastChild.id = 'label';
      element.lastChild.prepend('Deeper');
      element.setAttribute('aria-labelledby', 'label');
      return lanyard.computeAccessibleName(element, 'button');
    });
    assert.equal(name, 'Deeper');
  });

  describeWithSharedData('web-platform-tests', () => {
    const expectedMismatches = [
      // The caller checks visibility: a file input is often hidden and still needs its name.
      "Hidden button's label should be the empty string",
      // The case's `aria-labelledby` misspells the image's id, so no implementation can follow it.
      'heading with link referencing image using aria-labelledby, that in turn references text element via aria-labelledby',
      // These expect leading and trailing no-break spaces to be trimmed. They are kept, as other cases require for a label.
      ...['span[role=button]', 'div[role=heading]', 'button', 'heading', 'link'].map(
        (kind) => `${kind} with text node, with leading/trailing non-breaking space`,
      ),
    ];

    it('computes the expected name in every case except the documented mismatches', async () => {
      const results = [];
      for (const fileName of readdirSync(`${sharedDataDirectory}accname`).filter((name) => name.endsWith('.html'))) {
        const page = await openPage(readFileSync(`${sharedDataDirectory}accname/${fileName}`, 'utf8'));
        const cases = await page.$$eval('[data-expectedlabel]', (elements) =>
          elements.map((element) => ({
            ...element.dataset,
            name: lanyard.computeRawName(element, lanyard.getRole(element)),
          })),
        );
        results.push(...cases);
      }
      // Collapses only ASCII whitespace, as the comparison in web-platform-tests does.
      const collapseWhitespace = (name) => name.replace(/[\t\n\f\r ]+/g, ' ').replace(/^ | $/g, '');
      const mismatches = results.filter(({ name, expectedlabel }) => collapseWhitespace(name) !== expectedlabel);
      assert.deepEqual(
        mismatches.map(({ testname }) => testname),
        expectedMismatches,
      );
      assert.ok(mismatches.length / results.length <= 0.03);
    });
  });
});
