import type { McpClientIdentity } from '../protocol/messages/mcp.ts';
import type { WorkspaceState } from '../safety/consent/workspace-state.ts';
import type { PromptQueue } from '../safety/consent/prompt-queue.ts';

const storageKey = 'admittedAgents';

/** The MCP clients that the user has approved for this workspace, identified by name and working directory. */
export class McpClientAllowlist {
  private readonly pendingPrompts = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly prompts: PromptQueue,
    private readonly workspaceState: WorkspaceState,
  ) {}

  getAll(): McpClientIdentity[] {
    return this.workspaceState.get<McpClientIdentity[]>(storageKey) ?? [];
  }

  has({ name, folder }: McpClientIdentity): boolean {
    return this.getAll().some((allowedClient) => allowedClient.name === name && allowedClient.folder === folder);
  }

  async add(client: McpClientIdentity): Promise<void> {
    if (!this.has(client)) await this.workspaceState.update(storageKey, [...this.getAll(), client]);
  }

  async clear(): Promise<void> {
    await this.workspaceState.update(storageKey, []);
  }

  /**
   * Returns the label of the selected button. Concurrent calls share one modal, which stays open if a call is
   * cancelled.
   */
  requestApproval(client: McpClientIdentity): Promise<string | undefined> {
    const clientKey = JSON.stringify([client.name, client.folder]);
    const answer =
      this.pendingPrompts.get(clientKey) ??
      this.showApprovalPrompt(client).finally(() => this.pendingPrompts.delete(clientKey));
    this.pendingPrompts.set(clientKey, answer);
    return answer;
  }

  private async showApprovalPrompt(client: McpClientIdentity): Promise<string | undefined> {
    const answer = await this.prompts.showModal(
      `Let "${client.name}" use Lanyard in this window?`,
      `It is an MCP client running in ${client.folder}.\n\n` +
        'It can then search and fetch the web, and use Chrome whenever you have authorized that. ' +
        'This workspace remembers that you allowed it.',
      ['Deny', 'Allow'],
    );
    if (answer === 'Allow') await this.add(client);
    return answer;
  }
}
