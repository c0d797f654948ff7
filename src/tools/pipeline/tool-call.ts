import type { Agent } from '../../browser/agent.ts';
import type { BrowserManager } from '../../browser/browser-manager.ts';
import type { SettingReader } from '../../protocol/rules/settings.ts';
import type { CaptureStore } from '../../results/storage/capture-store.ts';
import type { JobRunner } from '../../jobs/job-runner.ts';
import type { ScreenshotStore } from '../../results/storage/screenshot-store.ts';
import type { FileAccess } from '../../safety/files/file-access.ts';
import type { ConsentPolicy } from '../../safety/consent/consent-policy.ts';
import type { Lease } from '../../safety/lease/lease.ts';
import type { Redactor } from '../../safety/redaction/redactor.ts';
import type { VisionService } from '../../web/vision-service.ts';
import type { WebClient } from '../../web/web-client.ts';
import type { ActionContext } from '../../browser/actions/action-context.ts';

/** The window's services that tools depend on. */
export interface ToolServices {
  readSetting: SettingReader;
  lease: Lease;
  consentPolicy: ConsentPolicy;
  browser: BrowserManager;
  captures: CaptureStore;
  screenshots: ScreenshotStore;
  redactor: Redactor;
  files: FileAccess;
  jobs: JobRunner;
  web: WebClient;
  vision: VisionService;
}

/** The context of one tool call. */
export interface ToolCall extends ToolServices {
  agent: Agent;
  /** The id of the calling agent, which owns the captures and screenshots that the call makes. */
  agentId: string;
  /** The maximum size of the whole result, in UTF-8 bytes. */
  budgetBytes: number;
  action: ActionContext;
  /** `action.signal`. Its reason is a `LanyardError`. */
  signal: AbortSignal;
}
