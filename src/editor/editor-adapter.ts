import { join } from 'node:path';
import * as vscode from 'vscode';
import { getHomeDirectoryPath } from '../bridge/home-directory.ts';
import type { EditorApi } from '../editor-api.ts';
import { readSetting } from './settings.ts';
import { dialogService } from './dialog-service.ts';
import { visionAdapter } from './chat/vision-adapter.ts';
import { workspaceAdapter } from './workspace-adapter.ts';

/** Returns the `SecretStorage` key of a search provider's API key. */
export const getApiKeyStorageKey = (providerId: string): string => `search.${providerId}`;

export function createEditorAdapter(context: vscode.ExtensionContext): EditorApi {
  return {
    name: vscode.workspace.name ?? 'Empty window',
    homeDirectory: getHomeDirectoryPath(),
    distDirectory: join(context.extensionPath, 'dist'),
    readSetting,
    dialogService,
    workspace: workspaceAdapter,
    workspaceState: context.workspaceState,
    vision: visionAdapter,
    getApiKey: (providerId) => context.secrets.get(getApiKeyStorageKey(providerId)),
    getEditorHosts,
  };
}

/** In a web UI, `asExternalUri` resolves a callback URI to an address on the editor's own origin. */
async function getEditorHosts(): Promise<string[]> {
  if (vscode.env.uiKind !== vscode.UIKind.Web) return [];
  const callbackUri = vscode.Uri.from({ scheme: vscode.env.uriScheme, authority: 'lanyard.lanyard' });
  return [(await vscode.env.asExternalUri(callbackUri)).authority];
}
