import type { ServerResponse } from 'node:http';
import type { WebSocket } from 'ws';
import type { TokenRequestHandler } from '../bridge/bridge-server.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import { formatErrorForUser } from '../protocol/rpc/errors.ts';
import { assertOperationAllowed } from '../protocol/rules/lease.ts';
import { createRandomHex } from '../protocol/rpc/handshake.ts';
import { describeScope } from '../safety/lease/lease.ts';
import type { PromptQueue } from '../safety/consent/prompt-queue.ts';
import { RelayConnection } from './relay-connection.ts';
import { RelayEndpoint, type RelayEndpointDependencies } from './relay-endpoint.ts';
import { getPageTargetInfo } from './target-info.ts';

export interface CdpRelayDependencies extends RelayEndpointDependencies {
  prompts: PromptQueue;
  getPort(): number;
}

const allowButtonLabel = 'Copy Endpoint';

/** Serves Puppeteer, Playwright and other CDP clients. A token is issued only after the user confirms a modal. */
export class CdpRelay implements TokenRequestHandler {
  private readonly endpoints = new Map<string, RelayEndpoint>();
  private endpointCount = 0;

  constructor(private readonly dependencies: CdpRelayDependencies) {}

  /**
   * Requests consent for a new endpoint that initially exposes `tabs`. Returns its `url` or, without consent, the
   * selected button as `answer`.
   */
  async promptForEndpoint(tabs: Tab[] = [], otherButtons: string[] = []): Promise<{ url?: string; answer?: string }> {
    const { lease, prompts } = this.dependencies;
    const grant = lease.requireGrant();
    const { signal } = lease;
    assertOperationAllowed(grant, 'act');
    const tabListText = tabs.map(({ url }) => `\n• ${url.slice(0, 100)}`).join('');
    const detail = [
      `Whoever has this URL may ${describeScope(grant)} until the lease ends.`,
      'Raw CDP bypasses confirmations and is not redacted: a script can send, buy and delete without a prompt, and read what is on a page, passwords too.',
      `It sees the tabs that it opens${tabListText ? `, and these of yours:${tabListText}` : ', and none of yours.'}`,
    ].join('\n\n');
    const answer = await prompts.showModal(
      'Let scripts drive Chrome?',
      detail,
      ['Deny', allowButtonLabel, ...otherButtons],
      signal,
    );
    if (answer !== allowButtonLabel) return { answer };

    const token = createRandomHex(24);
    const endpoint = new RelayEndpoint(this.dependencies, ++this.endpointCount, signal);
    try {
      for (const tab of tabs) await endpoint.addUserTab(tab);
      signal.throwIfAborted();
    } catch (error) {
      endpoint.close();
      throw error;
    }
    this.endpoints.set(token, endpoint);
    signal.addEventListener('abort', () => {
      this.endpoints.delete(token);
      endpoint.close();
    });
    return { url: this.formatSocketUrl('browser', token) };
  }

  handleRequest(url: URL, response: ServerResponse): boolean {
    const endpoint = this.findEndpoint(url);
    const routeMatch = /^\/json(?:\/(version|list))?\/?$/.exec(url.pathname);
    if (!endpoint || !routeMatch) return false;
    const token = url.searchParams.get('token') ?? '';
    const sendJson = (status: number, body: unknown): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const bodyPromise =
      routeMatch[1] === 'version' ? this.getVersionJson(endpoint, token) : this.listTargetsJson(endpoint, token);
    bodyPromise.then(
      (body) => sendJson(200, body),
      (error: unknown) => sendJson(503, { error: formatErrorForUser(error) }),
    );
    return true;
  }

  handleUpgrade(url: URL, acceptUpgrade: () => Promise<WebSocket>): boolean {
    const endpoint = this.findEndpoint(url);
    const tab = endpoint
      ?.getTabs()
      .find((candidateTab) => url.pathname === `/devtools/page/${getPageTargetInfo(candidateTab).targetId}`);
    if (!endpoint || !(tab || url.pathname === '/devtools/browser')) return false;
    void acceptUpgrade().then((socket) => new RelayConnection(socket, endpoint, tab));
    return true;
  }

  private findEndpoint(url: URL): RelayEndpoint | undefined {
    return this.dependencies.lease.grant ? this.endpoints.get(url.searchParams.get('token') ?? '') : undefined;
  }

  private formatSocketUrl(path: string, token: string): string {
    return `ws://127.0.0.1:${this.dependencies.getPort()}/devtools/${path}?token=${token}`;
  }

  private async getVersionJson(endpoint: RelayEndpoint, token: string): Promise<object> {
    const { product, protocolVersion, userAgent } = await endpoint.getVersion();
    return {
      Browser: product,
      'Protocol-Version': protocolVersion,
      'User-Agent': userAgent,
      webSocketDebuggerUrl: this.formatSocketUrl('browser', token),
    };
  }

  private async listTargetsJson(endpoint: RelayEndpoint, token: string): Promise<object> {
    await endpoint.refreshTitles();
    return endpoint
      .getTabs()
      .map(getPageTargetInfo)
      .map(({ targetId: id, type, title, url }) => ({
        id,
        type,
        title,
        url,
        webSocketDebuggerUrl: this.formatSocketUrl(`page/${id}`, token),
      }));
  }
}
