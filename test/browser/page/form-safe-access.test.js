import assert from 'node:assert/strict';
import { join } from 'node:path';
import { build } from 'esbuild';
import { createFormSafeAccessPlugin } from '../../../scripts/form-safe-access.js';
import { writeFiles } from '../../support/bundlers.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { usePageModules } from '../../support/page-modules.js';

async function compileSource(source) {
  const directory = createTempDirectory('form-safe-access');
  await writeFiles(directory, {
    'main.ts': source,
    'tsconfig.json': JSON.stringify({ compilerOptions: { strict: true, lib: ['es2024', 'dom'], types: [] } }),
  });
  const { outputFiles } = await build({
    entryPoints: [join(directory, 'main.ts')],
    bundle: true,
    write: false,
    globalName: 'bundle',
    logLevel: 'silent',
    plugins: [createFormSafeAccessPlugin(join(directory, 'tsconfig.json'))],
  });
  return outputFiles[0].text;
}

describe('member accesses on a form whose fields shadow its members', () => {
  const openHtml = usePageModules('dom/safe-node.ts');

  it('reach the members in each syntactic form, and leave other objects unchanged', async () => {
    const script = await compileSource(`// Offsets after non-ASCII text: … 😀
      export function readMembers(form: HTMLElement, absent?: Element) {
        const { id, children } = form;
        form.title = 'Order';
        return {
          id,
          childCount: children.length,
          matches: form.matches('form'),
          title: form['title'],
          parentTag: (form as Node).firstChild?.parentElement!.localName,
          shortCircuited: absent?.ownerDocument.body.localName ?? 'absent',
          assertedValue: (form as HTMLInputElement).value ?? 'absent',
          hasValue: 'value' in form,
        };
      }`);
    const fieldNames = ['id', 'children', 'matches', 'title', 'firstChild', 'localName', 'value'];
    const page = await openHtml(
      `<form id="cart">${fieldNames.map((name) => `<input name="${name}">`).join('')}</form>`,
    );
    assert.deepEqual(await page.evaluate(`${script}; bundle.readMembers(document.forms[0])`), {
      id: 'cart',
      childCount: fieldNames.length,
      matches: true,
      title: 'Order',
      parentTag: 'form',
      shortCircuited: 'absent',
      assertedValue: 'absent',
      hasValue: false,
    });
  });

  it('fail the build if a parameter pattern may destructure a form', async () => {
    await assert.rejects(compileSource('export const getId = ({ id }: Element) => id;'), /may destructure a form/);
  });
});
