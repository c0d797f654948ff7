/** The identity that an MCP client reports. It is not verified. */
export interface McpClientIdentity {
  name: string;
  /** The client's working directory. Other versions of `mcp.js` send this key, so its name is fixed. */
  folder: string;
}

/** The numbers of the last tab id and the last ref that a window issued. */
export interface IdCounters {
  tab: number;
  ref: number;
}

export interface McpResult {
  /** The client sends these with its next call, so that a later window does not issue the same ids again. */
  idCounters?: IdCounters;
  text: string;
  images: { data: string; mimeType: string }[];
  failed: boolean;
}

export interface MoveRequest {
  client: McpClientIdentity;
  previousWindowName: string;
}

/** RPC methods that a window serves to `mcp.js`. Each connection is one agent. */
export interface McpWindowApi {
  /** `previousWindowName` is set if the client had an earlier connection, whose tab ids and refs it may still send. */
  call(params: {
    client: McpClientIdentity;
    tool: string;
    input: unknown;
    previousWindowName?: string;
    idCounters?: IdCounters;
  }): McpResult;
  /** Returns when the user moves the client to this window. */
  requestMove(params: MoveRequest): void;
}
