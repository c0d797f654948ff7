const assert = require('node:assert/strict');
const vscode = require('vscode');

describe('Lanyard in the extension host', () => {
  const extension = vscode.extensions.getExtension('lanyard.lanyard');
  const invokeTool = async (name, input) => {
    const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
    return content.map(({ value }) => value).join('\n');
  };

  before(() => extension.activate());

  it('activates', () => {
    assert.equal(extension.isActive, true);
  });

  it('registers every command that it contributes', async () => {
    const contributed = extension.packageJSON.contributes.commands.map(({ command }) => command);
    const registered = await vscode.commands.getCommands();
    const missing = contributed.filter((command) => !registered.includes(command));
    assert.ok(contributed.includes('lanyard.authorize'));
    assert.deepEqual(missing, []);
  });

  it('registers every tool that it contributes', async () => {
    const contributed = extension.packageJSON.contributes.languageModelTools.map(({ name }) => name);
    assert.ok(contributed.includes('chrome_tab'));
    // `vscode.lm.tools` also lists contributed tools that are not registered, so each tool is invoked.
    for (const name of contributed) assert.match(await invokeTool(name, {}), /^error [A-Z_]+: /, name);
  });

  it('returns LOCKED without a lease', async () => {
    assert.match(await invokeTool('chrome_tab', { action: 'list' }), /^error LOCKED: /);
  });
});
