import { ignoreError } from '../../../src/async/promises.ts';
import type { CdpCommand } from '../../../src/protocol/messages/relay.ts';

export type CdpCommandSender = (command: CdpCommand, sessionId?: string) => Promise<unknown>;

export const unthrottledNetworkConditions = {
  offline: false,
  latency: 0,
  downloadThroughput: -1,
  uploadThroughput: -1,
};

/** Methods with a persistent effect, each with its reset: parameters for the same method, or another method's name. */
const resetsByMethod: Record<string, CdpCommand['params'] | string> = {
  'Emulation.setAutoDarkModeOverride': {},
  'Emulation.setCPUThrottlingRate': { rate: 1 },
  'Emulation.setDefaultBackgroundColorOverride': {},
  'Emulation.setDeviceMetricsOverride': 'Emulation.clearDeviceMetricsOverride',
  'Emulation.setEmitTouchEventsForMouse': { enabled: false },
  'Emulation.setEmulatedMedia': {},
  'Emulation.setEmulatedVisionDeficiency': { type: 'none' },
  'Emulation.setGeolocationOverride': 'Emulation.clearGeolocationOverride',
  'Emulation.setIdleOverride': 'Emulation.clearIdleOverride',
  'Emulation.setLocaleOverride': {},
  'Emulation.setScriptExecutionDisabled': { value: false },
  'Emulation.setScrollbarsHidden': { hidden: false },
  'Emulation.setTimezoneOverride': { timezoneId: '' },
  'Emulation.setTouchEmulationEnabled': { enabled: false },
  'Emulation.setUserAgentOverride': { userAgent: '' },
  'Input.setInterceptDrags': { enabled: false },
  'Network.emulateNetworkConditions': unthrottledNetworkConditions,
  'Network.emulateNetworkConditionsByRule': { offline: false, matchedNetworkConditions: [] },
  'Network.overrideNetworkState': unthrottledNetworkConditions,
  'Network.setBlockedURLs': { urls: [] },
  'Network.setBypassServiceWorker': { bypass: false },
  'Network.setCacheDisabled': { cacheDisabled: false },
  'Network.setExtraHTTPHeaders': { headers: {} },
  'Network.setUserAgentOverride': { userAgent: '' },
  'Page.setBypassCSP': { enabled: false },
  'Page.setInterceptFileChooserDialog': { enabled: false },
  'Page.setLifecycleEventsEnabled': { enabled: false },
};
const settersByResetMethod = new Map(Object.entries(resetsByMethod).map(([method, reset]) => [reset, method]));

export interface CdpSetting {
  key: string;
  reset: CdpCommand;
  /** Whether the command that was looked up is itself the reset. */
  isReset: boolean;
}

/** Returns the persistent setting that the command sets or resets, if any. */
export function findCdpSetting({ method, params }: CdpCommand): CdpSetting | undefined {
  const [domain, methodName] = method.split('.');
  if (methodName === 'enable' || methodName === 'disable')
    return {
      key: `${domain}.enable`,
      reset: { method: `${domain}.disable`, params: {} },
      isReset: methodName === 'disable',
    };
  if (method === 'Runtime.addBinding' || method === 'Runtime.removeBinding') {
    const reset = { method: 'Runtime.removeBinding', params: { name: params.name } };
    return { key: `binding ${String(params.name)}`, reset, isReset: method === reset.method };
  }
  const key = settersByResetMethod.get(method) ?? method;
  const reset = Object.hasOwn(resetsByMethod, key) ? resetsByMethod[key] : undefined;
  if (!reset) return undefined;
  if (typeof reset === 'string') return { key, reset: { method: reset, params: {} }, isReset: method === reset };
  return { key, reset: { method, params: reset }, isReset: JSON.stringify(params) === JSON.stringify(reset) };
}

interface CdpSettingState {
  sessionId?: string;
  reset: CdpCommand;
  /** The last command of each client, oldest first. */
  commandsByClient: Map<string, CdpCommand>;
}

/**
 * Chrome has one value per setting and session. The most recent client's value applies, and withdrawing it restores the
 * previous client's.
 */
export class CdpSettingRegistry {
  private readonly settingStates = new Map<string, CdpSettingState>();

  constructor(private readonly send: CdpCommandSender) {}

  async applySetting(
    clientId: string,
    { key, reset, isReset }: CdpSetting,
    command: CdpCommand,
    sessionId?: string,
  ): Promise<unknown> {
    const stateKey = `${sessionId} ${key}`;
    const settingState: CdpSettingState = this.settingStates.get(stateKey) ?? {
      sessionId,
      reset,
      commandsByClient: new Map(),
    };
    if (isReset) return this.withdrawSetting(clientId, settingState);
    const { commandsByClient } = settingState;
    const previousCommand = commandsByClient.get(clientId);
    this.settingStates.set(stateKey, settingState);
    commandsByClient.delete(clientId);
    commandsByClient.set(clientId, command);
    try {
      return await this.send(command, sessionId);
    } catch (error) {
      if (commandsByClient.get(clientId) === command && previousCommand)
        commandsByClient.set(clientId, previousCommand);
      if (commandsByClient.get(clientId) === command) commandsByClient.delete(clientId);
      throw error;
    }
  }

  removeClient(clientId: string, sessionId?: string): void {
    for (const settingState of this.settingStates.values())
      if (settingState.sessionId === sessionId) this.withdrawSetting(clientId, settingState).catch(ignoreError);
  }

  removeSession(sessionId: string): void {
    for (const [stateKey, settingState] of this.settingStates)
      if (settingState.sessionId === sessionId) this.settingStates.delete(stateKey);
  }

  private async withdrawSetting(
    clientId: string,
    { sessionId, reset, commandsByClient }: CdpSettingState,
  ): Promise<unknown> {
    const isEffective = [...commandsByClient.keys()].at(-1) === clientId;
    commandsByClient.delete(clientId);
    return isEffective ? this.send([...commandsByClient.values()].at(-1) ?? reset, sessionId) : {};
  }
}
