import { raceWithSignal } from '../../async/promises.ts';
import type { HomeDirectory } from '../../bridge/home-directory.ts';
import type { Profile, ProfileRegistry } from '../../bridge/profile-registry.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { Lease } from '../../safety/lease/lease.ts';
import type { LeaseScope } from '../../safety/lease/lease-scope.ts';
import type { Agent } from '../agent.ts';
import type { IsolatedBrowserPool } from './isolated-browser-pool.ts';
import type { ProfileSelector } from './profile-selector.ts';

export type BrowserKind = 'signed-in' | 'isolated';

export interface BrowserSelectorDependencies {
  home: HomeDirectory;
  lease: Lease;
  leaseScope: LeaseScope;
  profiles: ProfileRegistry;
  profileSelector: ProfileSelector;
}

/** Selects the browser that an agent uses: the user's signed-in profile, or the agent's isolated browser. */
export class BrowserSelector {
  constructor(
    private readonly dependencies: BrowserSelectorDependencies,
    private readonly isolatedPool: IsolatedBrowserPool,
  ) {}

  async getDefaultBrowserKind(): Promise<BrowserKind> {
    const { lease, profiles, home } = this.dependencies;
    if (lease.grant?.isolatedOnly) return 'isolated';
    const hasSignedInProfile = profiles.getAll().some(({ isIsolated }) => !isIsolated) || (await home.wasConnected());
    return hasSignedInProfile ? 'signed-in' : 'isolated';
  }

  /** Whether this workspace may use the signed-in `profile`. False if the user has selected a different profile. */
  isProfileInUse(profile: Profile): boolean {
    return (
      !this.dependencies.lease.grant?.isolatedOnly &&
      (this.dependencies.profileSelector.currentProfile ?? profile) === profile
    );
  }

  /** Returns the profiles whose tabs `agent` may list: the signed-in one, and that of its running isolated browser. */
  async getVisibleProfiles(agent: Agent, signal: AbortSignal): Promise<Profile[]> {
    const isSignedInAvailable = (await this.getDefaultBrowserKind()) === 'signed-in';
    const signedInProfile = isSignedInAvailable
      ? await this.dependencies.profileSelector.resolveProfile(signal)
      : undefined;
    const isolatedBrowser = await this.isolatedPool.findBrowser(agent);
    return [signedInProfile, isolatedBrowser?.profile].filter((profile) => profile !== undefined);
  }

  /** Returns the profile in which `agent` opens tabs of `kind`. Launches its isolated browser if necessary. */
  async resolveProfile(agent: Agent, kind: BrowserKind, signal: AbortSignal): Promise<Profile> {
    await this.dependencies.leaseScope.waitForDisposal();
    if (kind === 'signed-in' && this.dependencies.lease.requireGrant().isolatedOnly)
      throw new LanyardError('NOT_ALLOWED', 'This lease covers only the isolated browser.', {
        remedy: "Use browser: 'isolated'.",
      });
    if (kind === 'signed-in' && (await this.getDefaultBrowserKind()) === 'isolated') throw createNotSetUpError();
    if (kind === 'signed-in') return this.dependencies.profileSelector.resolveProfile(signal);
    return (await raceWithSignal(this.isolatedPool.ensureBrowser(agent), signal)).profile;
  }
}

export function createNotSetUpError(): LanyardError {
  return new LanyardError('NOT_CONNECTED', "The user's own Chrome is not set up.", {
    remedy: "Ask them to run 'Chrome: Set Up'. Until then chrome_navigate uses an isolated browser.",
    userRemedy: "Run 'Chrome: Set Up'.",
  });
}
