import type { SettingReader } from './protocol/rules/settings.ts';
import type { DialogService } from './safety/consent/dialog-service.ts';
import type { WorkspaceState } from './safety/consent/workspace-state.ts';
import type { WorkspaceFileSystem } from './safety/files/workspace-file-system.ts';
import type { VisionService } from './web/vision-service.ts';

/** The editor services that `createLanyard` depends on. `editor/editor-adapter.ts` implements them for VS Code. */
export interface EditorApi {
  /** The window's display name. */
  name: string;
  /** Lanyard's home directory, by default `~/.lanyard`. */
  homeDirectory: string;
  /** The directory that contains the built bundles. */
  distDirectory: string;
  readSetting: SettingReader;
  dialogService: DialogService;
  workspace: WorkspaceFileSystem;
  workspaceState: WorkspaceState;
  vision: VisionService;
  /** Returns the stored API key of the search provider `providerId`. */
  getApiKey(providerId: string): PromiseLike<string | undefined>;
  /** Returns the hosts that serve the editor if it runs in a browser, and otherwise an empty array. */
  getEditorHosts(): Promise<string[]>;
}
