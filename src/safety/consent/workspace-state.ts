/** The editor's per-workspace storage. Neither a cloned repository nor an agent's file writes can modify it. */
export interface WorkspaceState {
  get<Value>(key: string): Value | undefined;
  update(key: string, value: unknown): PromiseLike<void>;
}
