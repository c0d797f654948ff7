/** The settings under `lanyard.`, with their defaults. */
export const defaultSettings = {
  port: 17318,
  background: true,
  groupTabs: true,
  resultBytes: 8000,
  'mcp.resultBytes': 24000,
  'sites.blocked': [] as string[],
  'sites.preApproved': [] as string[],
  'isolated.executablePath': '',
  'isolated.headless': true,
  'isolated.args': [] as string[],
  'search.providers': ['exa', 'tavily'] as string[],
  'search.endpoints': {} as Record<string, string>,
  'vision.model': '',
};

export type LanyardSettings = typeof defaultSettings;

/** Returns the current value of the setting `key`. */
export type SettingReader = <Key extends keyof LanyardSettings>(key: Key) => LanyardSettings[Key];
