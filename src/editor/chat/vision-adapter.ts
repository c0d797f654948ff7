import * as vscode from 'vscode';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { VisionService } from '../../web/vision-service.ts';

/** VS Code exposes `capabilities` to every extension, although its stable typings do not declare it. */
type ChatModelWithCapabilities = vscode.LanguageModelChat & { capabilities?: { supportsImageToText?: boolean } };

export const visionAdapter: VisionService = {
  async listModels() {
    const models: ChatModelWithCapabilities[] = await vscode.lm.selectChatModels();
    return models
      .filter(({ capabilities }) => capabilities?.supportsImageToText !== false)
      .map(({ id, vendor, name }) => ({ id, vendor, name }));
  },
  async sendRequest({ id, vendor, name }, prompt, images, signal) {
    const [model] = await vscode.lm.selectChatModels({ id, vendor });
    if (!model) throw new LanyardError('PROVIDER_FAILED', `${name} is no longer available.`, { remedy: 'Try again.' });
    signal.throwIfAborted();
    const cancellation = new vscode.CancellationTokenSource();
    signal.addEventListener('abort', () => cancellation.cancel());
    const message = vscode.LanguageModelChatMessage.User([
      new vscode.LanguageModelTextPart(prompt),
      ...images.map(({ bytes, mimeType }) => vscode.LanguageModelDataPart.image(bytes, mimeType)),
    ]);
    const justification = 'Lanyard shows images to this model for agents that cannot see them.';
    const response = await model.sendRequest([message], { justification }, cancellation.token);
    let answer = '';
    for await (const chunk of response.text) answer += chunk;
    return answer;
  },
};
