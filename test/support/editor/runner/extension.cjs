const { randomUUID } = require('node:crypto');
const { connect } = require('node:net');
const { compileFunction } = require('node:vm');
const vscode = require('vscode');
const { openChannel } = require('./channel.cjs');

function readParts(parts) {
  const texts = parts.filter((part) => part instanceof vscode.LanguageModelTextPart);
  const images = parts.filter((part) => part.mimeType?.startsWith('image/'));
  return {
    text: texts.map(({ value }) => value).join('\n'),
    images: images.map(({ mimeType, data }) => ({ mimeType, base64: Buffer.from(data).toString('base64') })),
  };
}

function readRequest(messages, tools = []) {
  const parts = messages.flatMap(({ content }) => content);
  return {
    ...readParts(parts),
    tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    results: parts
      .filter((part) => part instanceof vscode.LanguageModelToolResultPart)
      .map(({ callId, content }) => ({
        tool: parts.find((part) => part.callId === callId).name,
        ...readParts(content),
      })),
  };
}

function createScriptedModel(callTestProcess) {
  return {
    provideLanguageModelChatInformation: () => [
      {
        id: 'scripted',
        name: 'Scripted model',
        family: 'scripted',
        version: '1',
        maxInputTokens: 1_000_000,
        maxOutputTokens: 8000,
        isUserSelectable: true,
        capabilities: { toolCalling: true, imageInput: true },
      },
    ],
    provideTokenCount: async (_model, text) => Math.ceil(JSON.stringify(text).length / 4),
    async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
      const reply = await callTestProcess('handleModelRequest', readRequest(messages, tools));
      if (reply.error) throw Object.assign(new vscode.LanguageModelError('The script refused.'), reply.error);
      progress.report(
        typeof reply === 'string'
          ? new vscode.LanguageModelTextPart(reply)
          : new vscode.LanguageModelToolCallPart(randomUUID(), reply.tool, reply.input ?? {}),
      );
    },
  };
}

const methods = {
  evaluate: (source, args) => compileFunction(`return ${source}`, ['require'])(require)(vscode, ...args),
  async invokeTool(name, input) {
    const startTime = performance.now();
    const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
    const ms = performance.now() - startTime;
    return { ...readParts(content), ms };
  },
};

exports.activate = (context) => {
  const callTestProcess = openChannel(connect(process.env.LANYARD_TEST_SOCKET), methods);
  context.subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider('scripted', createScriptedModel(callTestProcess)),
  );
};
