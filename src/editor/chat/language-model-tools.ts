import * as vscode from 'vscode';
import type { ToolCaller, ToolPipeline } from '../../tools/pipeline/tool-pipeline.ts';
import { toEscapedMarkdown } from '../text-escaping.ts';

/** Registers every tool with `vscode.lm`, for chat and for other extensions. */
export function registerLanguageModelTools(pipeline: ToolPipeline): vscode.Disposable {
  const callersBySession = new Map<string, ToolCaller>();

  function getCaller(invocationToken: unknown): ToolCaller {
    // `sessionResource` is undocumented and may be absent. Without it, all of the window's chats share one agent.
    const session = (invocationToken as { sessionResource?: object } | undefined)?.sessionResource;
    if (!session) return { id: 'chat', name: 'Chat', budgetSetting: 'resultBytes' };
    const sessionKey = vscode.Uri.from(session as vscode.Uri).toString();
    const chatNumber = callersBySession.size + 1;
    const caller = callersBySession.get(sessionKey) ?? {
      id: `chat-${chatNumber}`,
      name: `Chat ${chatNumber}`,
      budgetSetting: 'resultBytes',
    };
    callersBySession.set(sessionKey, caller);
    return caller;
  }

  const registrations = pipeline.tools.map(({ name, title }) =>
    vscode.lm.registerTool(name, {
      prepareInvocation({ input }) {
        const { progress, approval } = pipeline.previewCall(name, input);
        return {
          invocationMessage: toEscapedMarkdown(progress.replace(/\s+/g, ' ')),
          confirmationMessages: approval ? { title, message: toEscapedMarkdown(approval) } : undefined,
        };
      },
      async invoke({ input, toolInvocationToken }, cancellation) {
        const controller = new AbortController();
        const listener = cancellation.onCancellationRequested(() => controller.abort());
        if (cancellation.isCancellationRequested) controller.abort();
        const { text, images } = await pipeline.callTool(
          getCaller(toolInvocationToken),
          name,
          input,
          controller.signal,
        );
        listener.dispose();
        return new vscode.LanguageModelToolResult([
          new vscode.LanguageModelTextPart(text),
          ...images.map(({ bytes, mimeType }) => vscode.LanguageModelDataPart.image(bytes, mimeType)),
        ]);
      },
    }),
  );
  return vscode.Disposable.from(...registrations);
}
