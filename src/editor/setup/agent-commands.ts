import * as vscode from 'vscode';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { Lanyard } from '../../lanyard.ts';
import { createSetupInstructions } from '../../mcp/client-setup.ts';
import { authorizeLease } from '../lease/authorize.ts';
import { showNotification, registerCommands } from '../commands.ts';
import { createSeparator, showMenu, keepOpenOptions } from '../quick-pick.ts';
import { escapeIcons } from '../text-escaping.ts';

const shareTabsLabel = 'Share Tabs…';

export function registerAgentCommands(lanyard: Lanyard): vscode.Disposable {
  return registerCommands({
    connectAgent: () => connectAgent(lanyard),
    copyCdpEndpoint: () => copyCdpEndpoint(lanyard),
  });
}

function connectAgent({ home, mcpAllowlist, pendingMoves }: Lanyard): Promise<void> {
  const approvedClientNames = [...new Set(mcpAllowlist.getAll().map(({ name }) => name))];
  const pendingClientMoves = pendingMoves.getAll();
  return showMenu('Connect an Agent: copy its MCP set-up', [
    ...pendingClientMoves.map((move) => ({
      label: escapeIcons(`Move "${move.client.name}" to This Window…`),
      description: escapeIcons(`Its window "${move.previousWindowName}" is closed`),
      detail: escapeIcons(move.client.folder),
      run: () => move.requestConfirmation(),
    })),
    pendingClientMoves.length > 0 && createSeparator(),
    ...createSetupInstructions(home.mcpScriptPath).map(({ clientName, usageHint, text }) => ({
      label: clientName,
      description: usageHint,
      detail: escapeIcons(text.replace(/\s*\n\s*/g, ' ')),
      async run() {
        await vscode.env.clipboard.writeText(text);
        showNotification(`Copied. ${usageHint}. You are asked here when the agent first uses a tool.`);
      },
    })),
    approvedClientNames.length > 0 && createSeparator(),
    approvedClientNames.length > 0 && {
      label: 'Forget Admitted Agents',
      description: escapeIcons(approvedClientNames.join(', ')),
      run: () => mcpAllowlist.clear(),
    },
  ]);
}

async function copyCdpEndpoint(lanyard: Lanyard): Promise<void> {
  const { lease, relay, browser } = lanyard;
  if (!lease.grant) await authorizeLease(lanyard);
  if (!lease.grant) return;
  let offerResult = await relay.promptForEndpoint(
    [],
    (await browser.getDefaultBrowserKind()) === 'signed-in' ? [shareTabsLabel] : [],
  );
  if (offerResult.answer === shareTabsLabel) {
    const tabs = await pickTabsToShare(lanyard);
    if (tabs) offerResult = await relay.promptForEndpoint(tabs);
  }
  if (!offerResult.url) return;
  await vscode.env.clipboard.writeText(offerResult.url);
  showNotification(
    "Copied the CDP endpoint, valid for this lease. Give it to Puppeteer's connect as browserWSEndpoint, or to Playwright's connectOverCDP.",
  );
}

async function pickTabsToShare({ browser, profileSelector, lease }: Lanyard): Promise<Tab[] | undefined> {
  const profileTabs = await browser.listProfileTabs(await profileSelector.resolveProfile(lease.signal));
  const items = profileTabs
    .filter(({ info }) => !info.ownerWindowName)
    .map(({ tab, info }) => ({ tab, label: escapeIcons(info.title), description: escapeIcons(info.url) }));
  const options = { title: 'Tabs to share with scripts', canPickMany: true, matchOnDescription: true } as const;
  return (await vscode.window.showQuickPick(items, { ...keepOpenOptions, ...options }))?.map(({ tab }) => tab);
}
