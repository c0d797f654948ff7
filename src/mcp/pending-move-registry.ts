import { raceWithSignal } from '../async/promises.ts';
import type { MoveRequest } from '../protocol/messages/mcp.ts';
import type { PromptQueue } from '../safety/consent/prompt-queue.ts';
import type { McpClientAllowlist } from './client-allowlist.ts';

export interface PendingMove extends MoveRequest {
  /** Shows a modal, and moves the client to this window if the user confirms. */
  requestConfirmation(): Promise<void>;
}

/** The MCP clients whose window has closed, and that the user can move to this one. */
export class PendingMoveRegistry {
  private readonly moves = new Set<PendingMove>();

  constructor(
    private readonly prompts: PromptQueue,
    private readonly allowlist: McpClientAllowlist,
  ) {}

  getAll(): PendingMove[] {
    return [...this.moves];
  }

  /** Notifies the user of `request`, and resolves when they confirm it. `signal` aborts when the client withdraws it. */
  async waitForConfirmation(request: MoveRequest, signal: AbortSignal): Promise<void> {
    let resolveConfirmation: () => void;
    const confirmation = new Promise<void>((resolve) => (resolveConfirmation = resolve));
    const move: PendingMove = {
      ...request,
      requestConfirmation: async () => {
        if (await this.showModal(request, signal)) resolveConfirmation();
      },
    };
    this.moves.add(move);
    const message = `The window "${request.previousWindowName}" of MCP client "${request.client.name}" is closed.`;
    void this.prompts.showNotification(message, ['Move to This Window…']).then(async (answer) => {
      if (answer) await move.requestConfirmation();
    });
    await raceWithSignal(confirmation, signal).finally(() => this.moves.delete(move));
    await this.allowlist.add(request.client);
  }

  /** Returns false if the user cancels, or if `signal` aborts first. */
  private async showModal({ client, previousWindowName }: MoveRequest, signal: AbortSignal): Promise<boolean> {
    const detail =
      `It is an MCP client running in ${client.folder}. Its window "${previousWindowName}" is closed.\n\n` +
      "It can then search and fetch the web, and use Chrome under this window's lease, with this workspace's files. " +
      'Its tabs do not move with it. This workspace remembers that you allowed it.';
    const answer = await this.prompts
      .showModal(`Move "${client.name}" to this window?`, detail, ['Deny', 'Move'], signal)
      .catch(() => undefined);
    return answer === 'Move';
  }
}
