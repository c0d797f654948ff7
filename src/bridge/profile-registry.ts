import * as z from 'zod';
import type { CompanionApi, CompanionInfo, HostApi, WindowState } from '../protocol/messages/companion.ts';
import { ignoreError } from '../async/promises.ts';
import { TypedEmitter } from '../async/emitter.ts';
import { LanyardError, requestUserAction } from '../protocol/rpc/errors.ts';
import { protocolVersion, createRandomHex } from '../protocol/rpc/handshake.ts';
import { type RpcCallOptions, type RpcParams, RpcConnection, type RpcReply } from '../protocol/rpc/rpc-connection.ts';
import { validateParams } from './validate-params.ts';
import type { HomeDirectory } from './home-directory.ts';
import type { ConnectionHandler, AuthenticatedClient } from './bridge-server.ts';

/** How long a call waits for a companion that is restarting. */
export const reconnectTimeoutMs = 4000;

type CompanionNotificationKind = Exclude<keyof HostApi, 'registerCompanion' | 'ping'>;
export type CompanionNotification =
  | { [Kind in CompanionNotificationKind]: { kind: Kind; params: RpcParams<HostApi[Kind]> } }[CompanionNotificationKind]
  | { kind: 'lost' };

const stringSchema = z.string();
const companionInfoSchema: z.ZodType<CompanionInfo> = z.object({
  profileId: stringSchema,
  name: stringSchema,
  browser: stringSchema,
  version: stringSchema,
  platform: stringSchema,
  fileAccess: z.boolean(),
  epoch: stringSchema,
});
const tabParamsSchema = z.object({ tabId: z.number() });

interface CompanionConnection {
  rpc: RpcConnection<CompanionApi, HostApi>;
  close(): void;
}

/** A browser profile in which the companion is installed. The instance persists across reconnections. */
export class Profile {
  readonly notifications = new TypedEmitter<CompanionNotification>();
  connection?: CompanionConnection;

  constructor(
    readonly id: string,
    readonly isIsolated: boolean,
    public companionInfo: CompanionInfo,
    private readonly profiles: Pick<ProfileRegistry, 'changes' | 'versionMismatchMessage'>,
  ) {}

  get name(): string {
    return this.isIsolated ? 'isolated browser' : this.companionInfo.name;
  }

  async call<Method extends keyof CompanionApi>(
    method: Method,
    params: RpcParams<CompanionApi[Method]>,
    options: RpcCallOptions = {},
  ): Promise<RpcReply<CompanionApi[Method]>> {
    return (this.connection ?? (await this.waitForConnection(options.signal))).rpc.call(method, params, options);
  }

  /** Waits up to `reconnectTimeoutMs` for the companion to reconnect. Throws `NOT_CONNECTED` if it does not. */
  async waitForConnection(signal?: AbortSignal): Promise<CompanionConnection> {
    await this.profiles.changes.waitUntil(() => this.connection, reconnectTimeoutMs, signal);
    if (this.connection) return this.connection;
    if (this.profiles.versionMismatchMessage)
      throw new LanyardError('NOT_CONNECTED', this.profiles.versionMismatchMessage);
    throw new LanyardError(
      'NOT_CONNECTED',
      `${this.name} is not connected.`,
      requestUserAction("open it, or run 'Chrome: Doctor'"),
    );
  }
}

/** The companions that have connected to this window. */
export class ProfileRegistry implements ConnectionHandler {
  readonly changes = new TypedEmitter();
  readonly onProfileAdded = new TypedEmitter<Profile>();
  /** Set when a companion has a different protocol version. The message names the side to update. */
  versionMismatchMessage?: string;
  private readonly profilesById = new Map<string, Profile>();
  /** The profile id assigned to each isolated browser, by its one-time pairing secret. */
  private readonly profileIdsBySecret = new Map<string, string>();

  constructor(
    private readonly home: HomeDirectory,
    private readonly getWindowState: () => WindowState,
  ) {}

  getAll(): Profile[] {
    return [...this.profilesById.values()];
  }

  getConnectedUserProfiles(): Profile[] {
    return this.getAll().filter((profile) => profile.connection && !profile.isIsolated);
  }

  get(id: string): Profile | undefined {
    return this.profilesById.get(id);
  }

  issuePairingSecret(): { id: string; secret: string } {
    const pairing = { id: `isolated-${createRandomHex(4)}`, secret: createRandomHex(32) };
    this.profileIdsBySecret.set(pairing.secret, pairing.id);
    return pairing;
  }

  revokePairingSecret({ id, secret }: { id: string; secret: string }): void {
    this.profileIdsBySecret.delete(secret);
    this.profilesById.get(id)?.connection?.close();
    this.profilesById.delete(id);
    this.changes.emit();
  }

  /** Sends the window's lease and settings to every companion. */
  broadcastWindowState(): void {
    for (const { connection } of this.profilesById.values())
      connection?.rpc.notify('configureWindow', this.getWindowState());
  }

  async listSecrets(): Promise<string[]> {
    const secret = await this.home.readSecret();
    return [...(secret ? [secret] : []), ...this.profileIdsBySecret.keys()];
  }

  acceptConnection({ channel, secret, protocol }: AuthenticatedClient): void {
    if (protocol !== protocolVersion) {
      this.versionMismatchMessage =
        protocol > protocolVersion
          ? 'The Chrome companion is newer than this window: update Lanyard here and reload the window.'
          : 'The Chrome companion is older than this window: it updates itself once no window has a lease.';
      this.changes.emit();
      return channel.close();
    }
    const isolatedId = this.profileIdsBySecret.get(secret);
    let profile: Profile | undefined;
    const createNotificationHandler =
      <Kind extends CompanionNotificationKind>(kind: Kind, schema: z.ZodType = tabParamsSchema) =>
      (params: RpcParams<HostApi[Kind]>): void => {
        validateParams(schema, params);
        profile?.notifications.emit({ kind, params } as CompanionNotification);
      };
    const closeConnection = (): void => {
      channel.close();
      rpc.close(
        new LanyardError('NOT_CONNECTED', 'The connection to Chrome was lost during the call.', {
          remedy: 'Check the page before you repeat an action.',
        }),
      );
      if (profile?.connection?.rpc !== rpc) return;
      profile.connection = undefined;
      profile.notifications.emit({ kind: 'lost' });
      this.changes.emit();
    };
    const rpc: RpcConnection<CompanionApi, HostApi> = new RpcConnection<CompanionApi, HostApi>(
      (message) => channel.send(JSON.stringify(message)),
      {
        registerCompanion: (params) => {
          const companionInfo = validateParams(companionInfoSchema, params);
          // The companion registers again after the profile is renamed. The connection keeps its profile.
          profile = this.ensureProfile(
            profile?.id ?? isolatedId ?? `profile-${companionInfo.profileId}`,
            !!isolatedId,
            companionInfo,
          );
          if (profile.connection?.rpc !== rpc) profile.connection?.close();
          profile.connection = { rpc, close: closeConnection };
          this.versionMismatchMessage = undefined;
          rpc.notify('configureWindow', this.getWindowState());
          this.changes.emit();
        },
        ping: ignoreError,
        onCdpEvent: createNotificationHandler('onCdpEvent'),
        onRelayedEvent: createNotificationHandler('onRelayedEvent'),
        onPopupOpened: createNotificationHandler(
          'onPopupOpened',
          tabParamsSchema.extend({ openerId: z.number(), url: stringSchema }),
        ),
        onUrlBlocked: createNotificationHandler('onUrlBlocked'),
        onDebuggerDetached: createNotificationHandler('onDebuggerDetached'),
        onTabClosed: createNotificationHandler('onTabClosed'),
        onTabReplaced: createNotificationHandler('onTabReplaced'),
        onDownloadChanged: createNotificationHandler('onDownloadChanged'),
        onTabsChanged: createNotificationHandler('onTabsChanged', z.unknown()),
        onStopRequested: createNotificationHandler('onStopRequested', z.unknown()),
      },
    );
    void channel.closed.then(closeConnection);
    channel.setMessageHandler((text) => rpc.receive(text));
  }

  private ensureProfile(id: string, isIsolated: boolean, companionInfo: CompanionInfo): Profile {
    let profile = this.profilesById.get(id);
    if (!profile) {
      profile = new Profile(id, isIsolated, companionInfo, this);
      this.profilesById.set(id, profile);
      this.onProfileAdded.emit(profile);
      if (!isIsolated) this.home.markConnected().catch(ignoreError);
    }
    profile.companionInfo = companionInfo;
    return profile;
  }
}
