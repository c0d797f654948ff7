import * as z from 'zod';
import { requestMockConsent, describeEmulation, applyEmulation, parseViewport } from '../browser/cdp/emulation.ts';
import type { EmulationSettings } from '../protocol/messages/emulation.ts';
import { isRecord, tryParseJson } from './pipeline/tool-input.ts';
import { runOnTab, tabInputSchema, ensureCurrentTab } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const mockSchema = z.strictObject({
  url: z.string().trim().min(1).max(2000),
  status: z
    .int()
    .refine(
      (status) => status === 0 || (status >= 200 && status <= 599),
      'must be 200 to 599, or 0 to fail the request',
    )
    .optional(),
  body: z
    .string()
    .max(1024 * 1024, 'over the limit of 1 MB')
    .optional(),
});

/** Serializes `body` if a model sent it as a JSON object or array instead of a string. */
function normalizeMock(rawMock: unknown): unknown {
  const isJson = isRecord(rawMock) && typeof rawMock.body === 'object' && rawMock.body !== null;
  return isJson ? { ...rawMock, body: JSON.stringify(rawMock.body) } : rawMock;
}

export const chromeEmulateTool = defineTool({
  name: 'chrome_emulate',
  title: 'Emulate in Chrome',
  description:
    'Emulate until reset or release. viewport: 390x844, mobile or tablet. mock answers URLs containing url (* is any text); status 0 fails them.',
  input: z.strictObject({
    viewport: z.string().optional(),
    colorScheme: z.enum(['light', 'dark']).optional(),
    network: z.enum(['offline', 'slow', 'normal']).optional(),
    mock: z.array(mockSchema).max(100, 'over the limit of 100 mocks').optional(),
    reset: z.boolean().optional(),
    tab: tabInputSchema,
  }),
  access: 'act',
  normalizeInput: (rawInput) =>
    rawInput.mock ? { ...rawInput, mock: [tryParseJson(rawInput.mock)].flat().map(normalizeMock) } : rawInput,
  formatProgress({ viewport, colorScheme, network, mock: mocks, reset }) {
    const settingLabels = [viewport, colorScheme, network, mocks && 'mocked requests'].filter(Boolean).join(', ');
    return settingLabels ? `Emulating ${settingLabels}` : `${reset ? 'Resetting' : 'Checking'} emulation`;
  },
  async run({ viewport, colorScheme, network, mock: rawMocks, reset, tab }, call) {
    const mocks = rawMocks?.map(({ url, status = 200, body = '' }) => ({ url, status, body }));
    const overrides: EmulationSettings = {
      ...(viewport && { viewport: parseViewport(viewport) }),
      ...(colorScheme && { colorScheme }),
      ...(network && { network: network === 'normal' ? undefined : network }),
    };
    return runOnTab(call, tab ?? (await ensureCurrentTab(call)), async (context) => {
      const mockSettings = mocks && { mocks, mockSites: await requestMockConsent(context, mocks) };
      const emulation = { ...(!reset && context.tab.emulation), ...overrides, ...mockSettings };
      call.captures.invalidate(context.tab.id);
      await applyEmulation(context, emulation);
      context.recordings.addEvent(context.tab, { emulation });
      const description = describeEmulation(emulation).join('; ');
      return { header: description ? `In force: ${description}.` : 'Nothing is emulated.' };
    });
  },
});
