import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parseSettingValue } from '../../../src/editor/setting-parser.ts';
import { defaultSettings } from '../../../src/protocol/rules/settings.ts';

const { contributes } = JSON.parse(await readFile(new URL('../../../package.json', import.meta.url), 'utf8'));
const declaredSettings = Object.entries(contributes.configuration.properties).map(([key, setting]) => ({
  key: key.replace('lanyard.', ''),
  ...setting,
}));

describe('settings', () => {
  it('have the same defaults in package.json and in defaultSettings', () => {
    assert.deepEqual(
      Object.fromEntries(declaredSettings.map((setting) => [setting.key, setting.default])),
      defaultSettings,
    );
  });

  it('have application scope, except those that cannot relax a safety rule', () => {
    const workspaceScopedKeys = declaredSettings.filter(({ scope }) => scope !== 'application').map(({ key }) => key);
    assert.deepEqual(workspaceScopedKeys, ['background', 'groupTabs', 'resultBytes', 'mcp.resultBytes']);
  });

  for (const [key, rawValue, expectedValue] of [
    ['port', ' 9000 ', 9000],
    ['port', -1, undefined],
    ['resultBytes', null, undefined],
    ['background', 'false', false],
    ['background', 0, undefined],
    ['sites.blocked', 'bank.example', ['bank.example']],
    ['sites.blocked', ['bank.example', 7, null], ['bank.example']],
    ['sites.preApproved', true, undefined],
    ['isolated.executablePath', ['chrome'], undefined],
    ['search.endpoints', { exa: 'http://a.test', tavily: 1 }, { exa: 'http://a.test' }],
    ['search.endpoints', 'http://a.test', undefined],
  ]) {
    it(`parse ${JSON.stringify(key)}: ${JSON.stringify(rawValue)} as ${JSON.stringify(expectedValue) ?? 'its default'}`, () => {
      assert.deepEqual(parseSettingValue(key, rawValue), expectedValue);
    });
  }
});
