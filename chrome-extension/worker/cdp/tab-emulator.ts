import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import {
  inferContentType,
  type EmulationSettings,
  type RequestMock,
  findMock,
  slowNetworkConditions,
} from '../../../src/protocol/messages/emulation.ts';
import type { CdpCommand } from '../../../src/protocol/messages/relay.ts';
import { findMatchingSite } from '../../../src/protocol/rules/urls.ts';
import { encodeBlobAsBase64 } from '../capture/base64.ts';
import type { FetchPauseEvent } from './fetch-interceptor.ts';
import { unthrottledNetworkConditions } from './session-settings.ts';
import type { MultiplexerClient, CdpMultiplexer } from './cdp-multiplexer.ts';

const clientId = 'emulator';

/** Each command is a setting or its exact reset, so CDP clients keep control of the settings that are not emulated. */
function buildEmulationCommands(
  { viewport, colorScheme, network, mocks = [] }: EmulationSettings,
  isChildFrame: boolean,
): CdpCommand[] {
  const { width, height, device } = viewport ?? {};
  const hasMocks = mocks.length > 0;
  const metricsCommand = viewport
    ? {
        method: 'Emulation.setDeviceMetricsOverride',
        params: { width, height, mobile: !!device, deviceScaleFactor: device?.pixelRatio ?? 0 },
      }
    : { method: 'Emulation.clearDeviceMetricsOverride', params: {} };
  return [
    ...(isChildFrame ? [] : [metricsCommand]),
    { method: 'Emulation.setTouchEmulationEnabled', params: { enabled: !!device, maxTouchPoints: device && 5 } },
    {
      method: 'Emulation.setEmulatedMedia',
      params: colorScheme ? { features: [{ name: 'prefers-color-scheme', value: colorScheme }] } : {},
    },
    {
      method: 'Network.emulateNetworkConditions',
      params: {
        ...unthrottledNetworkConditions,
        offline: network === 'offline',
        ...(network === 'slow' && slowNetworkConditions),
      },
    },
    // A request served by the cache or a service worker is not paused, so no mock could match it.
    { method: 'Network.setCacheDisabled', params: { cacheDisabled: hasMocks } },
    { method: 'Network.setBypassServiceWorker', params: { bypass: hasMocks } },
    { method: hasMocks ? 'Fetch.enable' : 'Fetch.disable', params: {} },
  ];
}

async function buildMockResponseCommand(
  mock: RequestMock,
  pausedEvent: Protocol.Fetch.RequestPausedEvent,
): Promise<CdpCommand> {
  const { requestId, request, resourceType } = pausedEvent;
  if (!mock.status) return { method: 'Fetch.failRequest', params: { requestId, errorReason: 'Failed' } };
  const requestHeaders = new Headers(request.headers);
  const preflightMethod = request.method === 'OPTIONS' && requestHeaders.get('access-control-request-method');
  const headers = {
    'content-type': inferContentType(mock.body, resourceType),
    'cache-control': 'no-store',
    'access-control-allow-origin': requestHeaders.get('origin') ?? '*',
    'access-control-allow-credentials': 'true',
    ...(preflightMethod && {
      'access-control-allow-methods': preflightMethod,
      'access-control-allow-headers': requestHeaders.get('access-control-request-headers') ?? '',
      'access-control-max-age': '0',
    }),
  };
  return {
    method: 'Fetch.fulfillRequest',
    params: {
      requestId,
      responseCode: preflightMethod ? 204 : mock.status,
      responseHeaders: Object.entries(headers).map(([name, value]) => ({ name, value })),
      body: await encodeBlobAsBase64(new Blob([preflightMethod ? '' : mock.body])),
    },
  };
}

/** Applies an attachment's emulation settings to every session of the tab, and fulfills mocked requests. */
export class TabEmulator implements MultiplexerClient {
  private emulation: EmulationSettings = {};

  constructor(
    private readonly multiplexer: CdpMultiplexer,
    private readonly canIntercept: (event: FetchPauseEvent) => boolean,
  ) {
    multiplexer.clients.set(clientId, this);
  }

  async setEmulation(emulation: EmulationSettings): Promise<void> {
    this.emulation = emulation;
    const childFrameUpdates = [...this.multiplexer.childTargetEvents.keys()].map((sessionId) =>
      this.applyToSession(sessionId).catch(ignoreError),
    );
    await Promise.all([this.applyToSession(), ...childFrameUpdates]);
  }

  /**
   * Under mobile emulation, the visual viewport covers only part of a page that is wider than the screen. At the
   * minimum page scale it again equals the viewport that script measures, which points, masks and input rely on.
   */
  resetPageScale(): void {
    if (this.emulation.viewport?.device)
      this.multiplexer.attachment.send('Emulation.setPageScaleFactor', { pageScaleFactor: 0.01 }).catch(ignoreError);
  }

  /** A newly attached frame is still paused, so the emulation applies to its first script and request. */
  handleEvent({ method, params }: CdpEvent): void {
    if (method === 'Target.attachedToTarget') this.applyToSession(params.sessionId).catch(ignoreError);
  }

  offerPausedRequest(event: FetchPauseEvent): boolean {
    if (event.method !== 'Fetch.requestPaused') return false;
    const mock = findMock(this.emulation.mocks ?? [], event.params.request.url);
    if (!mock || !this.canIntercept(event) || (mock.status && !this.isMockSiteApproved(event.params))) return false;
    buildMockResponseCommand(mock, event.params)
      .then((responseCommand) => this.multiplexer.send(clientId, responseCommand, event.sessionId))
      .catch(ignoreError);
    return true;
  }

  private isMockSiteApproved({ request, resourceType, frameId }: Protocol.Fetch.RequestPausedEvent): boolean {
    const { mockSites } = this.emulation;
    const { frames } = this.multiplexer.attachment;
    const frame = frames.get(frameId);
    const pageUrl = resourceType === 'Document' ? request.url : frame && frames.getEffectiveUrl(frame);
    return !mockSites || !!findMatchingSite(pageUrl ?? '', mockSites);
  }

  private applyToSession(sessionId?: string): Promise<unknown> {
    const commands = buildEmulationCommands(this.emulation, !!sessionId);
    return Promise.all(commands.map((command) => this.multiplexer.send(clientId, command, sessionId)));
  }
}
