import type { LocatorDescriptor } from '../../protocol/messages/page-inspection.ts';
import type { EmulationSettings } from '../../protocol/messages/emulation.ts';
import type { InputKind } from '../../protocol/messages/page.ts';
import type { StepInput } from '../actions/step-input.ts';
import type { Tab } from '../tabs/tab.ts';
import type { TabOwner } from '../tabs/tab-owner.ts';

/** The locators of an element's ancestor frames, outermost first, followed by the locator of the element. */
export type LocatorPath = LocatorDescriptor[];

/** A text that an action added to the page or, if `isAbsent` is true, removed from it. */
export interface TextAssertion {
  frames: LocatorPath;
  text: string;
  isAbsent: boolean;
}

export interface RecordedStep {
  step: StepInput;
  /** Keyed by the raw target. A target is missing if its element was removed before its locator was computed. */
  locatorPaths: Map<string, LocatorPath>;
  /** How the target accepts a value or files. */
  inputKind?: InputKind | 'drop';
  /** The labels of the selected options. */
  selectedLabels?: string[];
  /** Whether the text was entered into a secret field. */
  isSecret?: boolean;
  dialogMessage?: string;
}

export type RecordedEvent =
  RecordedStep | { emulation: EmulationSettings } | { url: string } | { assertions: TextAssertion[] };

export interface RecordingEntry<EventType = RecordedEvent> {
  tabId: string;
  openerId?: string;
  /** The tab's URL before `event`. */
  previousUrl: string;
  event: EventType;
}

export interface AgentRecording {
  agentName: string;
  /** An event can be a promise, because a call never waits for the page to compute locators and assertions. */
  entries: RecordingEntry<RecordedEvent | Promise<RecordedEvent>>[];
  /** Whether events were dropped because `entries` reached `maxRecordingEntryCount`. */
  isTruncated: boolean;
}

export const maxRecordingEntryCount = 5000;

/** Stores each agent's recording for the current lease, including those of disconnected agents. */
export class RecordingStore {
  private readonly recordingsByAgent = new Map<TabOwner, AgentRecording>();

  getAll(): AgentRecording[] {
    return [...this.recordingsByAgent.values()];
  }

  /** Pass `agent` if `tab` may have closed, which clears `tab.agent`. */
  addEvent(tab: Tab, event: RecordedEvent | Promise<RecordedEvent>, previousUrl = tab.url, agent = tab.agent): void {
    if (!agent) return;
    const recording = this.recordingsByAgent.get(agent) ?? { agentName: agent.name, entries: [], isTruncated: false };
    this.recordingsByAgent.set(agent, recording);
    recording.isTruncated = recording.entries.length >= maxRecordingEntryCount;
    if (!recording.isTruncated) recording.entries.push({ tabId: tab.id, openerId: tab.opener?.id, previousUrl, event });
  }

  clear(): void {
    this.recordingsByAgent.clear();
  }
}
