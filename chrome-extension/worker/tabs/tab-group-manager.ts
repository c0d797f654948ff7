import { ignoreError, SerialQueue } from '../../../src/async/promises.ts';

const groupProperties = { title: 'Lanyard', color: 'cyan' } as const;
const noGroupId = -1;

/** Maintains the "Lanyard" tab group of each Chrome window, which contains only tabs with the debugger attached. */
export class TabGroupManager {
  private readonly queue = new SerialQueue();
  private readonly groupedTabIds = new Set<number>();
  private readonly userUngroupedTabIds = new Set<number>();

  addTab(tabId: number): Promise<void> {
    return this.enqueueJob(async () => {
      const { pinned, groupId, windowId } = await chrome.tabs.get(tabId);
      if (pinned || this.userUngroupedTabIds.has(tabId)) return;
      const [lanyardGroup] = await chrome.tabGroups.query({ ...groupProperties, windowId });
      if (groupId !== noGroupId && groupId !== lanyardGroup?.id) return;
      const groupTarget = lanyardGroup ? { groupId: lanyardGroup.id } : { createProperties: { windowId } };
      await chrome.tabGroups.update(await chrome.tabs.group({ tabIds: tabId, ...groupTarget }), groupProperties);
      this.groupedTabIds.add(tabId);
    });
  }

  /** Call before closing `tabId`: Chrome saves a group when its last tab closes. */
  removeTab(tabId: number): Promise<void> {
    return this.enqueueJob(async () => {
      if (this.groupedTabIds.delete(tabId)) await chrome.tabs.ungroup(tabId);
    });
  }

  clearTabState(tabId: number): void {
    this.groupedTabIds.delete(tabId);
    this.userUngroupedTabIds.delete(tabId);
  }

  /** Records the tabs that the user has ungrouped, and ungroups those added by Chrome or by an earlier run. */
  reconcileGroups(): Promise<void> {
    return this.enqueueJob(async () => {
      const groups = await chrome.tabGroups.query(groupProperties);
      const tabs = await Promise.all(groups.map(({ id }) => chrome.tabs.query({ groupId: id })));
      const tabIdsInGroups = new Set(tabs.flat().map(({ id }) => id ?? -1));
      for (const tabId of this.groupedTabIds)
        if (!tabIdsInGroups.has(tabId) && this.groupedTabIds.delete(tabId)) this.userUngroupedTabIds.add(tabId);
      for (const tabId of tabIdsInGroups) if (!this.groupedTabIds.has(tabId)) await chrome.tabs.ungroup(tabId);
    });
  }

  /** Ignores errors, which occur for a closed tab and in a window without a tab strip. */
  private enqueueJob(job: () => Promise<void>): Promise<void> {
    return this.queue.run(job).catch(ignoreError);
  }
}
