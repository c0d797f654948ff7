export const counterButtonHtml = '<button onclick="this.textContent++">0</button>';
export const clickButtonStep = { action: 'click', target: 'button' };

/** Returns methods that open and inspect user tabs, and closes those tabs after each test. */
export function useUserTabs(fixture) {
  const runTabAction = (action, tab) => fixture.callToolForText('chrome_tab', { action, tab });
  const evaluateInWorker = (expression) => fixture.chrome.evaluateInWorker(expression);
  const listTabGroups = () => evaluateInWorker('chrome.tabGroups.query({})');
  const listTabUrls = async () => (await fixture.listChromeTabs()).map(({ url }) => url);
  const openBackgroundTab = (title, html = counterButtonHtml, properties) =>
    fixture.openUserTab(fixture.server.servePage(`<title>${title}</title>${html}`), { active: false, ...properties });

  afterEach(() =>
    evaluateInWorker(
      `chrome.tabs.query({}).then(async ([firstTab, ...otherTabs]) => {
        await chrome.tabs.update(firstTab.id, { active: true });
        await chrome.tabs.remove(otherTabs.filter((tab) => tab.url !== 'about:blank').map(({ id }) => id));
      })`,
    ),
  );

  return { runTabAction, evaluateInWorker, listTabGroups, listTabUrls, openBackgroundTab };
}
