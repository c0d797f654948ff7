import { chromeActTool } from './chrome-act.ts';
import { chromeCredentialsTool } from './chrome-credentials.ts';
import { chromeEmulateTool } from './chrome-emulate.ts';
import { chromeEvaluateTool } from './chrome-evaluate.ts';
import { chromeExtractTool } from './chrome-extract.ts';
import { chromeFindTool } from './chrome-find.ts';
import { chromeInspectTool } from './chrome-inspect.ts';
import { chromeNavigateTool } from './chrome-navigate.ts';
import { chromeScreenshotTool } from './chrome-screenshot.ts';
import { chromeSnapshotTool } from './chrome-snapshot.ts';
import { chromeTabTool } from './chrome-tab.ts';
import { overflowQueryTool } from './overflow-query.ts';
import type { ToolDefinition } from './pipeline/tool-definition.ts';
import { visionTool } from './vision.ts';
import { webFetchTool } from './web-fetch.ts';
import { webSearchTool } from './web-search.ts';

export const tools: ToolDefinition[] = [
  chromeTabTool,
  chromeNavigateTool,
  chromeSnapshotTool,
  chromeFindTool,
  chromeActTool,
  chromeExtractTool,
  chromeScreenshotTool,
  chromeInspectTool,
  chromeEvaluateTool,
  chromeEmulateTool,
  chromeCredentialsTool,
  overflowQueryTool,
  webSearchTool,
  webFetchTool,
  visionTool,
];
