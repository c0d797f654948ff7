import { join } from 'node:path';
import { HomeDirectory } from './bridge/home-directory.ts';
import { installCompanion } from './bridge/companion-installer.ts';
import { ProfileRegistry } from './bridge/profile-registry.ts';
import {
  listLiveWindows,
  publishPorts,
  removeWindowEntry,
  removeStaleWindows,
  unregisterWindow,
  writeWindowEntry,
} from './bridge/window-registry.ts';
import { BridgeServer } from './bridge/bridge-server.ts';
import { createWindowLeaseHandler } from './bridge/window-leases.ts';
import { BrowserManager } from './browser/browser-manager.ts';
import { ProfileSelector } from './browser/launch/profile-selector.ts';
import { RecordingStore } from './browser/recording/recording-store.ts';
import { SourceResolver } from './browser/logs/sources/source-resolver.ts';
import type { EditorApi } from './editor-api.ts';
import { McpClientAllowlist } from './mcp/client-allowlist.ts';
import { McpConnectionHandler } from './mcp/connection-handler.ts';
import { PendingMoveRegistry } from './mcp/pending-move-registry.ts';
import { createRandomHex } from './protocol/rpc/handshake.ts';
import { CdpRelay } from './relay/cdp-relay.ts';
import { CaptureStore } from './results/storage/capture-store.ts';
import { JobRunner } from './jobs/job-runner.ts';
import { ScreenshotStore } from './results/storage/screenshot-store.ts';
import { FileAccess } from './safety/files/file-access.ts';
import { ConsentPolicy } from './safety/consent/consent-policy.ts';
import { describeScope, Lease } from './safety/lease/lease.ts';
import { LeaseScope } from './safety/lease/lease-scope.ts';
import { WindowScope } from './safety/lease/window-scope.ts';
import { PromptQueue } from './safety/consent/prompt-queue.ts';
import { Redactor } from './safety/redaction/redactor.ts';
import { parseBlockedSites } from './safety/lease/site-list.ts';
import { ActivityLog } from './tools/pipeline/activity-log.ts';
import type { ToolServices } from './tools/pipeline/tool-call.ts';
import { tools } from './tools/tool-list.ts';
import { ToolPipeline } from './tools/pipeline/tool-pipeline.ts';
import { WebClient } from './web/web-client.ts';

/** The services of one editor window. None of them imports `vscode`. */
export interface Lanyard extends ToolServices {
  /** The id of the window's registry entry. */
  id: string;
  home: HomeDirectory;
  /** The window's private directory, which is deleted when the window closes. */
  windowDirectory: string;
  leaseScope: LeaseScope;
  bridge: BridgeServer;
  profiles: ProfileRegistry;
  profileSelector: ProfileSelector;
  prompts: PromptQueue;
  activity: ActivityLog;
  pipeline: ToolPipeline;
  mcpAllowlist: McpClientAllowlist;
  pendingMoves: PendingMoveRegistry;
  relay: CdpRelay;
  sources: SourceResolver;
  recordings: RecordingStore;
  /**
   * Initializes the home directory, starts the bridge and publishes its port to the companion. Calling it again repairs
   * the home directory.
   */
  start(): Promise<void>;
  /** Rewrites the window's registry entry with `focusedAt` set to the current time. */
  writeRegistryEntry(): Promise<void>;
  /** Revokes the lease, disconnects MCP clients and removes the registry entry. For a window whose UI has gone. */
  suspend(): Promise<void>;
  /** Registers a suspended window again. It remains locked. */
  resume(): Promise<void>;
  close(): Promise<void>;
}

export function createLanyard(editor: EditorApi): Lanyard {
  const { name, distDirectory, readSetting, workspace, workspaceState, vision } = editor;
  const id = `${process.pid}-${createRandomHex(4)}`;
  const startedAt = Date.now();
  const home = new HomeDirectory(editor.homeDirectory);
  const windowDirectory = join(home.windowsDirectory, id);
  const leaseScope = new LeaseScope();
  const windowScope = new WindowScope();
  // `unregisterWindow` also deletes `windowDirectory`, which holds the chat attachments.
  const bridge = windowScope.addResource(new BridgeServer(), (server) =>
    Promise.all([server.close(), unregisterWindow(home, id)]),
  );
  const prompts = new PromptQueue(editor.dialogService);
  const lease = new Lease(prompts, readSetting, async () => ({
    ports: [...new Set([bridge.port, ...(await listLiveWindows(home)).map(({ port }) => port)])],
    editorHosts: await editor.getEditorHosts(),
  }));
  lease.ended.on((endReason) => leaseScope.dispose(endReason));
  const profiles = new ProfileRegistry(home, () => ({
    id,
    name,
    grant: lease.grant,
    groupTabs: readSetting('groupTabs'),
  }));
  const consentPolicy = new ConsentPolicy(lease, leaseScope, prompts, workspaceState);
  const profileSelector = new ProfileSelector(profiles, prompts, workspaceState);
  const jobs = windowScope.addResource(new JobRunner(join(distDirectory, 'worker.cjs')), (runner) => runner.dispose());
  const sources = leaseScope.addStore(new SourceResolver(jobs, workspace));
  const recordings = leaseScope.addStore(new RecordingStore());
  const browser = new BrowserManager({
    sourceResolver: sources,
    recordings,
    home,
    lease,
    leaseScope,
    consentPolicy,
    profileSelector,
    profiles,
    readSetting,
    distDirectory,
    windowDirectory,
    getPort: () => bridge.port,
  });
  windowScope.addResource(browser, () => browser.dispose());
  const captures = leaseScope.addStore(new CaptureStore(join(windowDirectory, 'captures')));
  // Waits for pending file operations, which would otherwise recreate `windowDirectory`.
  windowScope.addResource(captures, () => captures.clear());
  const screenshots = leaseScope.addStore(new ScreenshotStore(join(windowDirectory, 'screenshots')));
  // `Redactor.clear` keeps the API keys, which need no lease.
  const redactor = leaseScope.addStore(new Redactor());
  const files = new FileAccess(workspace, prompts, home.directory);
  const web = new WebClient({
    readSetting,
    jobs,
    redactor,
    getApiKey: (providerId) => editor.getApiKey(providerId),
    getBlockedSites: () => parseBlockedSites(readSetting('sites.blocked')),
  });
  const services: ToolServices = {
    readSetting,
    lease,
    consentPolicy,
    browser,
    captures,
    screenshots,
    redactor,
    files,
    jobs,
    web,
    vision,
  };
  const activity = new ActivityLog();
  // The rows outlive the lease, without their inputs and results.
  leaseScope.addStore({ clear: () => activity.expireRecords() });
  const pipeline = new ToolPipeline(tools, services, activity);
  const mcpAllowlist = new McpClientAllowlist(prompts, workspaceState);
  const pendingMoves = new PendingMoveRegistry(prompts, mcpAllowlist);
  const mcpHandler = new McpConnectionHandler(home, mcpAllowlist, pendingMoves, pipeline, browser);
  const relay = new CdpRelay({ browser, lease, prompts, readSetting, getPort: () => bridge.port });

  bridge.connectionHandlers.companion = profiles;
  bridge.connectionHandlers.mcp = mcpHandler;
  bridge.connectionHandlers.window = createWindowLeaseHandler(home, {
    getLeaseScope: () => lease.grant && describeScope(lease.grant),
    revokeLease: () => lease.revoke(),
  });
  bridge.tokenRequestHandler = relay;
  profiles.onProfileAdded.on(({ notifications }) =>
    notifications.on(({ kind }) => kind === 'onStopRequested' && lease.revoke()),
  );
  lease.changes.on(() => profiles.broadcastWindowState());

  const writeRegistryEntry = (): Promise<void> =>
    writeWindowEntry(home, {
      id,
      name,
      port: bridge.port,
      folders: workspace.getWorkspaceFolders(),
      focusedAt: Date.now(),
      startedAt,
    });
  return {
    ...services,
    id,
    home,
    windowDirectory,
    leaseScope,
    bridge,
    profiles,
    profileSelector,
    prompts,
    activity,
    pipeline,
    mcpAllowlist,
    pendingMoves,
    relay,
    sources,
    recordings,
    writeRegistryEntry,
    async start() {
      await Promise.all([home.initialize(), bridge.port ? Promise.resolve() : bridge.listen(readSetting('port'))]);
      await Promise.all([installCompanion(home, distDirectory), writeRegistryEntry(), removeStaleWindows(home)]);
      await publishPorts(home);
    },
    async suspend() {
      lease.revoke();
      bridge.connectionHandlers.mcp = undefined;
      mcpHandler.disconnectClients();
      await removeWindowEntry(home, id);
    },
    async resume() {
      bridge.connectionHandlers.mcp = mcpHandler;
      await writeRegistryEntry();
      await publishPorts(home);
    },
    async close() {
      lease.revoke();
      await windowScope.dispose();
    },
  };
}
