import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type {
  DashboardCallRow,
  DashboardHostApi,
  DashboardState,
  DashboardWebviewApi,
  LiveViewFrame,
  ElementPickPurpose,
} from '../protocol/messages/dashboard.ts';
import { TypedEmitter } from '../async/emitter.ts';
import { formatErrorForUser } from '../protocol/rpc/errors.ts';
import { type RpcParams, RpcConnection, type RpcReply } from '../protocol/rpc/rpc-connection.ts';

export interface DashboardStoreState extends DashboardState {
  calls: DashboardCallRow[];
  /** The tab that the user selected. */
  selectedTabId?: string;
  pickPurpose?: ElementPickPurpose;
  /** Why the user's last request failed. */
  errorMessage?: string;
}

/** The webview's RPC connection to the extension host, and the state that it has received. */
export class DashboardStore {
  readonly changes = new TypedEmitter();
  state: DashboardStoreState;
  /** Set by `LiveViewCanvas`. */
  drawFrame?: (frame: LiveViewFrame) => Promise<void>;
  private readonly callsById = new Map<number, DashboardCallRow>();
  private readonly connection: RpcConnection<DashboardHostApi, DashboardWebviewApi>;

  constructor(postMessage: (text: string) => void, lease: DashboardStoreState['lease']) {
    this.state = { lease, tabs: null, icons: {}, page: null, screenshots: [], captures: [], calls: [] };
    this.connection = new RpcConnection<DashboardHostApi, DashboardWebviewApi>(
      (message) => postMessage(JSON.stringify(message)),
      {
        updateState: (state) =>
          this.setState(
            state.lease?.remainingMs === 0 ? { ...state, pickPurpose: undefined, errorMessage: '' } : state,
          ),
        updateCalls: ({ rows, firstRetainedId }) => {
          for (const row of rows) this.callsById.set(row.id, row);
          for (const id of this.callsById.keys()) if (id < firstRetainedId) this.callsById.delete(id);
          this.setState({ calls: [...this.callsById.values()] });
        },
        drawFrame: (frame) => this.drawFrame?.(frame),
        startElementPicker: ({ tabId, purpose }) => this.setState({ selectedTabId: tabId, pickPurpose: purpose }),
      },
    );
  }

  receiveMessage(text: string): void {
    this.connection.receive(text);
  }

  setState(state: Partial<DashboardStoreState>): void {
    this.state = { ...this.state, ...state };
    this.changes.emit();
  }

  /** Has no timeout, because the response may wait for a modal. */
  callHost<Method extends keyof DashboardHostApi>(
    method: Method,
    params: RpcParams<DashboardHostApi[Method]>,
  ): Promise<RpcReply<DashboardHostApi[Method]>> {
    return this.connection.call(method, params, { timeoutMs: Infinity });
  }

  /** Calls `method` for a user action, and sets `errorMessage` if it fails. */
  runUserRequest<Method extends keyof DashboardHostApi>(
    method: Method,
    params: RpcParams<DashboardHostApi[Method]>,
    onSuccess?: (reply: RpcReply<DashboardHostApi[Method]>) => void,
  ): void {
    this.setState({ errorMessage: '' });
    this.callHost(method, params).then(onSuccess, (error: unknown) =>
      this.setState({ errorMessage: formatErrorForUser(error) }),
    );
  }
}

export const DashboardStoreContext = createContext<DashboardStore | undefined>(undefined);

export function useDashboardStore(): DashboardStore {
  return useContext(DashboardStoreContext) as DashboardStore;
}
