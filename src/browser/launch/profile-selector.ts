import { type Profile, type ProfileRegistry, reconnectTimeoutMs } from '../../bridge/profile-registry.ts';
import { SerialQueue } from '../../async/promises.ts';
import { LanyardError, requestUserAction } from '../../protocol/rpc/errors.ts';
import type { WorkspaceState } from '../../safety/consent/workspace-state.ts';
import type { PromptQueue } from '../../safety/consent/prompt-queue.ts';

interface StoredProfileSelection {
  id: string;
  name: string;
  /** True if the user selected the profile, and false if it was the only connected one. The key is a stored name. */
  picked: boolean;
}

const storageKey = 'profile';

/** Selects the signed-in profile of this workspace. Only the user can change the selection. */
export class ProfileSelector {
  private readonly selectionQueue = new SerialQueue();

  constructor(
    private readonly profiles: ProfileRegistry,
    private readonly prompts: PromptQueue,
    private readonly workspaceState: WorkspaceState,
  ) {}

  /** The selected profile, or undefined if the selection is ambiguous or the profile is not connected. */
  get currentProfile(): Profile | undefined {
    const storedSelection = this.workspaceState.get<StoredProfileSelection>(storageKey);
    const connectedProfiles = this.profiles.getConnectedUserProfiles();
    if (!storedSelection?.picked && connectedProfiles.length !== 1) return undefined;
    return connectedProfiles.find(({ id }) => !storedSelection || id === storedSelection.id);
  }

  async resolveProfile(signal?: AbortSignal): Promise<Profile> {
    const profile =
      this.currentProfile ?? (await this.selectionQueue.run(() => this.waitForProfileOrPrompt(signal), signal));
    if (!this.workspaceState.get(storageKey)) await this.storeSelection(profile, false);
    return profile;
  }

  /** Prompts with a modal dialog, because the selection determines whose accounts an agent uses. */
  async promptForProfile(signal?: AbortSignal): Promise<Profile | undefined> {
    const connectedProfiles = this.profiles
      .getConnectedUserProfiles()
      .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
    const labels = connectedProfiles.map(({ id, name }) =>
      connectedProfiles.some((other) => other.name === name && other.id !== id) ? `${name} (${id.slice(-4)})` : name,
    );
    const detail = "Lanyard's toolbar popup in each profile shows its name, and lets you change it.";
    const answer = await this.prompts.showModal(
      'Which Chrome profile should agents in this workspace use?',
      detail,
      labels,
      signal,
    );
    const profile = connectedProfiles[labels.indexOf(answer ?? '')];
    if (profile) await this.storeSelection(profile, true);
    return profile;
  }

  private async waitForProfileOrPrompt(signal?: AbortSignal): Promise<Profile> {
    const storedSelection = this.workspaceState.get<StoredProfileSelection>(storageKey);
    const isProfileConnected = (): boolean =>
      this.profiles.getConnectedUserProfiles().some(({ id }) => !storedSelection || id === storedSelection.id);
    await this.profiles.changes.waitUntil(isProfileConnected, reconnectTimeoutMs, signal);
    if (this.currentProfile) return this.currentProfile;
    if (storedSelection?.picked || !this.profiles.getConnectedUserProfiles().length) {
      if (this.profiles.versionMismatchMessage)
        throw new LanyardError('NOT_CONNECTED', this.profiles.versionMismatchMessage);
      const subject = storedSelection ? `The Chrome profile '${storedSelection.name}'` : 'Chrome';
      const commandTitle = this.profiles.getConnectedUserProfiles().length ? 'Select Profile' : 'Doctor';
      throw new LanyardError(
        'NOT_CONNECTED',
        `${subject} is not connected.`,
        requestUserAction(`open it, or run 'Chrome: ${commandTitle}'`),
      );
    }
    const profile = await this.promptForProfile(signal);
    if (!profile)
      throw new LanyardError(
        'DECLINED',
        'No Chrome profile was selected.',
        requestUserAction("run 'Chrome: Select Profile'"),
      );
    return profile;
  }

  private async storeSelection({ id, name }: Profile, isUserSelected: boolean): Promise<void> {
    await this.workspaceState.update(storageKey, { id, name, picked: isUserSelected } satisfies StoredProfileSelection);
    this.profiles.changes.emit();
  }
}
