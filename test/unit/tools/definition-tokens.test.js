import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { tools } from '../../../src/tools/tool-list.ts';
import { getInputSchema } from '../../../src/tools/pipeline/tool-input.ts';

const countDefinitionTokens = (tool) =>
  countTokens(JSON.stringify({ name: tool.name, description: tool.description, inputSchema: getInputSchema(tool) }));

describe('the tool definitions', () => {
  for (const { name, selectedTools, expectedCount, maxTokenCount } of [
    {
      name: 'the browser tools',
      selectedTools: tools.filter((tool) => tool.name.startsWith('chrome_')),
      expectedCount: 11,
      maxTokenCount: 2000,
    },
    { name: 'all tools', selectedTools: tools, expectedCount: 15, maxTokenCount: 2600 },
  ]) {
    it(`keep ${name} within ${maxTokenCount} tokens`, () => {
      const tokenCount = selectedTools.reduce((sum, tool) => sum + countDefinitionTokens(tool), 0);
      assert.equal(selectedTools.length, expectedCount);
      assert.ok(tokenCount <= maxTokenCount, `tokenCount is ${tokenCount}, which exceeds ${maxTokenCount}.`);
    });
  }
});
