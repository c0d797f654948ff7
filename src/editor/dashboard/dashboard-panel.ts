import * as vscode from 'vscode';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { DashboardHostApi, DashboardWebviewApi, ElementPickPurpose } from '../../protocol/messages/dashboard.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { type RpcMessage, RpcConnection } from '../../protocol/rpc/rpc-connection.ts';
import { showError } from '../commands.ts';
import { startStatePublisher, getLeaseState } from './state-publisher.ts';
import { renderDashboardHtml } from './dashboard-html.ts';
import type { DashboardDependencies } from './dashboard-dependencies.ts';
import { createRequestHandlers } from './request-handlers.ts';
import { LiveViewController } from './live-view-controller.ts';

const loadTimeoutMs = 30_000;

/** An open dashboard: its webview panel and the RPC connection to the webview. */
export class DashboardPanel {
  readonly webviewPanel: vscode.WebviewPanel;
  readonly liveViewController: LiveViewController;
  private readonly connection: RpcConnection<DashboardWebviewApi, DashboardHostApi>;
  private readonly onLoaded = new TypedEmitter();
  private statePublisher?: vscode.Disposable;

  constructor(dependencies: DashboardDependencies, extensionUri: vscode.Uri) {
    const { lanyard, tabAssignment } = dependencies;
    const webviewPanel = vscode.window.createWebviewPanel(
      'lanyard.dashboard',
      'Chrome Dashboard',
      vscode.ViewColumn.Active,
      { enableScripts: true, enableForms: true, retainContextWhenHidden: true, localResourceRoots: [] },
    );
    this.webviewPanel = webviewPanel;
    const { webview } = webviewPanel;
    webviewPanel.iconPath = vscode.Uri.joinPath(extensionUri, 'media/icon.svg');
    const liveViewController = new LiveViewController(lanyard, tabAssignment, (frame) =>
      this.connection.call('drawFrame', frame, { timeoutMs: 2000 }),
    );
    this.liveViewController = liveViewController;
    const postMessage = (message: RpcMessage): void => void webview.postMessage(JSON.stringify(message));
    this.connection = new RpcConnection<DashboardWebviewApi, DashboardHostApi>(postMessage, {
      ...createRequestHandlers(dependencies, (tab, purpose) => this.startElementPicker(tab, purpose)),
      // Called again when VS Code reloads the webview, for example after the panel moves to another window.
      notifyReady: () => {
        this.statePublisher?.dispose();
        liveViewController.watchRequest = null;
        this.statePublisher = startStatePublisher(dependencies, webviewPanel, this.connection, liveViewController);
        this.onLoaded.emit();
      },
      watchTab(watchRequest) {
        liveViewController.watchRequest = watchRequest;
        liveViewController.syncLiveView(webviewPanel.visible);
      },
    });
    webview.onDidReceiveMessage((text: string) => this.connection.receive(text));
    webviewPanel.onDidDispose(() => {
      this.connection.close(new LanyardError('CANCELLED', 'The dashboard was closed.'));
      this.statePublisher?.dispose();
      liveViewController.syncLiveView(false);
    });
    renderDashboardHtml(vscode.Uri.joinPath(extensionUri, 'dist').fsPath, getLeaseState(lanyard)).then(
      (html) => (webview.html = html),
      showError,
    );
  }

  async startElementPicker(tab: Tab, purpose: ElementPickPurpose): Promise<void> {
    this.webviewPanel.reveal();
    await this.onLoaded.waitUntil(() => this.statePublisher, loadTimeoutMs);
    this.connection.notify('startElementPicker', { tabId: tab.id, purpose });
  }
}
