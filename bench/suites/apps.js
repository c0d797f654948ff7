import { serveWorkbench } from '../../test/fixtures/apps/code-server-workbench.js';
import { waitUntil } from '../../test/support/wait-until.js';
import { serveWidget } from '../../test/fixtures/widget-pages.js';
import { expectText, expectInlineText, readFullText } from '../assertions.js';
import { createClientUrlGetter } from '../fixtures.js';
import { getOperations } from '../operations.js';
import { createTempDirectory } from '../../test/support/temp-directory.js';

function createSnapshotCase(name, getUrl, readySelector, expectedText) {
  return {
    name: `${name}, page`,
    roundCount: 5,
    async setUp(client) {
      await client.navigateTo(getUrl(client));
      await waitUntil(
        () => client.chrome.evaluateInPage(getUrl(client), `!!document.querySelector('${readySelector}')`),
        120_000,
      );
    },
    run: (client) => getOperations(client).snapshot('page'),
    check: expectText(expectedText),
    readText: readFullText,
  };
}

/** Returns cases for script-heavy applications with their real CSS. */
export async function createCases(server, environment) {
  const serveWidgetPage = async (name) => createClientUrlGetter(await serveWidget(server, name));
  const getShoelaceUrl = await serveWidgetPage('shoelace');
  const workbench = await environment.getResource('workbench', serveWorkbench);
  const directoriesByClient = new Map();
  const getWorkbenchUrl = (client) => {
    if (!directoriesByClient.has(client.name)) directoriesByClient.set(client.name, createTempDirectory('project'));
    return `${workbench.url}?folder=${directoriesByClient.get(client.name)}`;
  };
  return [
    createSnapshotCase('AG Grid', await serveWidgetPage('grid'), '.ag-row', 'Customer 5'),
    createSnapshotCase('React form', await serveWidgetPage('react'), 'select', 'Flavour'),
    createSnapshotCase('Shoelace', getShoelaceUrl, 'sl-switch:defined', 'Volume'),
    {
      name: 'Shoelace, click and see a dialog',
      roundCount: 5,
      async setUpRound(client) {
        await client.chrome.evaluateInPage(getShoelaceUrl(client), `document.querySelector('sl-dialog').hide()`);
        return getOperations(client).findButtonRef('Review');
      },
      run: (client, _round, ref) => getOperations(client).clickAndObserve(ref),
      check: expectInlineText('All is well'),
    },
    createSnapshotCase('VS Code workbench', getWorkbenchUrl, '.explorer-folders-view', 'Source Control'),
  ];
}
