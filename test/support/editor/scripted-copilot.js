import { waitUntil } from '../wait-until.js';

/** Drives the real Copilot agent mode, with a script as the language model. */
export function createScriptedCopilot(page, evaluateInExtensionHost) {
  let activeTurn;
  let answerToollessRequest = () => 'Scripted chat';

  async function enable() {
    // The command that manages models activates Copilot Chat without an account.
    await evaluateInExtensionHost((vscode) => void vscode.commands.executeCommand('workbench.action.chat.manage'));
    await waitUntil(
      () => evaluateInExtensionHost((vscode) => vscode.extensions.getExtension('GitHub.copilot-chat')?.isActive),
      120_000,
    );
    await waitUntil(() =>
      evaluateInExtensionHost(async (vscode) => (await vscode.lm.selectChatModels({ vendor: 'scripted' })).length),
    );
    await evaluateInExtensionHost((vscode) => vscode.commands.executeCommand('workbench.action.closeAllEditors'));
  }

  return {
    enable,
    /**
     * Sets `script({ text, images })`, which answers requests without tools with text or `{ error: { name, code } }`.
     */
    setModelScript: (script) => void (answerToollessRequest = script),
    async handleModelRequest(request) {
      // Copilot also requests titles and summaries from the model. Those requests have no tools.
      if (!activeTurn || request.tools.length === 0) return answerToollessRequest(request);
      activeTurn.requests.push(request);
      try {
        const reply = await activeTurn.script(request);
        if (typeof reply !== 'string' && !reply?.tool)
          throw new Error(`script must return a string or { tool, input }. Received: ${JSON.stringify(reply)}.`);
        if (typeof reply === 'string') activeTurn.resolve(reply);
        return reply;
      } catch (error) {
        activeTurn.reject(error);
        return 'The script failed.';
      }
    },
    /**
     * Sends `prompt` in a new chat, or in the current chat with `sameChat`. `script({ tools, results, text, images })`
     * answers each model request with `{ tool, input }` or the final text. `results` contains the chat's previous tool
     * results, each `{ tool, text, images }`.
     */
    async sendChatPrompt(prompt, script, { sameChat = false } = {}) {
      const requests = [];
      const answerPromise = new Promise((resolve, reject) => (activeTurn = { script, requests, resolve, reject }));
      const commandPromise = evaluateInExtensionHost(
        async ({ commands }, query, isNew) => {
          if (isNew) await commands.executeCommand('workbench.action.chat.newChat');
          const options = { query, mode: 'agent', modelSelector: { vendor: 'scripted' }, blockOnResponse: true };
          await commands.executeCommand('workbench.action.chat.open', options);
        },
        prompt,
        !sameChat,
      );
      try {
        const [answer] = await Promise.all([answerPromise, commandPromise]);
        const response = page.locator('.interactive-response.chat-most-recent-response:not(.chat-response-loading)');
        return { answer, requests, results: requests.at(-1).results, displayText: await response.innerText() };
      } finally {
        activeTurn = undefined;
      }
    },
  };
}
