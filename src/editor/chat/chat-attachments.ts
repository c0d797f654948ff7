import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { createPrivateDirectory, writePrivateFile } from '../../bridge/home-directory.ts';
import { inspectConsole } from '../../browser/reading/inspect/inspect-console.ts';
import { type ScreenshotOptions, takeScreenshot } from '../../browser/reading/screenshots/take-screenshot.ts';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { TabCallContext } from '../../browser/tabs/tab-call-context.ts';
import type { Lanyard } from '../../lanyard.ts';
import type { ElementPickPurpose } from '../../protocol/messages/dashboard.ts';
import { LanyardError, hasErrorCode } from '../../protocol/rpc/errors.ts';
import { getLeaseViolation } from '../../protocol/rules/lease.ts';
import type { Point } from '../../protocol/messages/outline.ts';
import { wrapUntrusted, takePrefixBytes, takeSuffixBytes } from '../../results/untrusted-text.ts';
import { registerPageSecrets } from '../../tools/pipeline/run-on-tab.ts';
import { keepOpenOptions } from '../quick-pick.ts';
import { formatElementDetails, resolvePickedElement } from './picked-element.ts';
import type { TabAssignment } from '../dashboard/tab-assignment.ts';

export type StartElementPicker = (tab: Tab, purpose: ElementPickPurpose) => Promise<void>;

interface ChatAttachment {
  fileName: string;
  content: string | Uint8Array;
}

/** Chat sends an attachment to the model in full, so its size is limited here. */
const maxAttachmentBytes = 32_000;

/**
 * Adds page content to the chat draft. It is attached as files, the only method that preserves the user's typed text.
 * Attached files belong to the user: they outlive the lease, and are deleted with the window's directory.
 */
export class ChatAttachments {
  private readonly attachmentDirectory: string;
  private textAttachmentCount = 0;

  constructor(
    private readonly lanyard: Lanyard,
    private readonly tabAssignment: TabAssignment,
    /** Whether Lanyard runs on a server, as in code-server. */
    private readonly isRemote: boolean,
  ) {
    this.attachmentDirectory = join(lanyard.windowDirectory, 'chat');
  }

  addPickedElement(tab: Tab, pointOrTarget: Point | string, purpose: ElementPickPurpose): Promise<void> {
    return this.addFromTab(tab, async (context) => {
      const element = await resolvePickedElement(context, pointOrTarget);
      if (purpose === 'screenshot') return [await this.createScreenshotAttachment(context, { element })];
      const textAttachment = await this.createTextAttachment(
        context,
        'element',
        await formatElementDetails(context, element),
        takePrefixBytes,
      );
      try {
        return [textAttachment, await this.createScreenshotAttachment(context, { element })];
      } catch (error) {
        // A hidden element has markup and styles, but no screenshot.
        if (hasErrorCode(error, 'NOT_ACTIONABLE')) return [textAttachment];
        throw error;
      }
    });
  }

  async addScreenshot(tab: Tab, startElementPicker: StartElementPicker): Promise<void> {
    const choice = await vscode.window.showQuickPick(['Viewport', 'Whole Page', 'Element…'], {
      ...keepOpenOptions,
      title: 'Add Screenshot to Chat',
    });
    if (choice === 'Element…') await startElementPicker(tab, 'screenshot');
    else if (choice)
      await this.addFromTab(tab, async (context) => [
        await this.createScreenshotAttachment(context, { fullPage: choice === 'Whole Page' }),
      ]);
  }

  addConsole(tab: Tab): Promise<void> {
    return this.addFromTab(tab, async (context) => {
      const leaseViolation = getLeaseViolation(tab.url, context.grant);
      if (leaseViolation) throw leaseViolation;
      if (!tab.consoleLog.entries.length) throw new LanyardError('NOT_FOUND', "The page's console is empty.");
      const { header, body } = await inspectConsole(context, { budgetBytes: maxAttachmentBytes });
      return [await this.createTextAttachment(context, 'console', `${header}\n${body}`, takeSuffixBytes)];
    });
  }

  async attachScreenshot(id: string): Promise<void> {
    await this.attachFiles([{ fileName: `${id}.png`, content: await readFile(this.getScreenshotPath(id)) }]);
  }

  private async attachFiles(attachments: ChatAttachment[]): Promise<void> {
    if (vscode.workspace.getConfiguration('chat').get('disableAIFeatures'))
      throw new LanyardError('NOT_ALLOWED', 'Chat is disabled by the setting chat.disableAIFeatures.');
    for (const { fileName, content } of attachments) {
      // VS Code silently drops an image that is on a server, but sends those of an attached directory to the model.
      const shouldAttachDirectory = this.isRemote && fileName.endsWith('.png');
      const directory = shouldAttachDirectory
        ? join(this.attachmentDirectory, `screenshot-${basename(fileName, '.png')}`)
        : this.attachmentDirectory;
      const filePath = join(directory, fileName);
      await createPrivateDirectory(directory);
      await writePrivateFile(filePath, content);
      const command = `workbench.action.chat.${shouldAttachDirectory ? 'attachFolder' : 'attachFile'}`;
      await vscode.commands.executeCommand(command, vscode.Uri.file(shouldAttachDirectory ? directory : filePath));
    }
  }

  private async addFromTab(
    tab: Tab,
    createAttachments: (context: TabCallContext) => Promise<ChatAttachment[]>,
  ): Promise<void> {
    await this.attachFiles(await this.tabAssignment.runOutsideQueue(tab, createAttachments));
  }

  private async createScreenshotAttachment(
    context: TabCallContext,
    options: ScreenshotOptions,
  ): Promise<ChatAttachment> {
    const { tab, signal } = context;
    const { original } = await takeScreenshot(context, options);
    await registerPageSecrets(tab, this.lanyard, signal);
    const id = await this.lanyard.screenshots.save(original, this.tabAssignment.humanAgent.id, tab.url, signal);
    return { fileName: `${id}.png`, content: original };
  }

  getScreenshotPath(id: string): string {
    const filePath = this.lanyard.screenshots.list().find((info) => info.id === id)?.filePath;
    if (!filePath)
      throw new LanyardError('NOT_FOUND', `Screenshot id "${id}" was not found: it was evicted, or its lease ended.`);
    return filePath;
  }

  private async createTextAttachment(
    { tab, signal }: TabCallContext,
    kind: string,
    fullText: string,
    truncate: typeof takePrefixBytes,
  ): Promise<ChatAttachment> {
    const { redactor } = this.lanyard;
    await registerPageSecrets(tab, this.lanyard, signal);
    const redactedText = (await redactor.redactInChunks(fullText)).toWellFormed();
    const truncatedText = truncate(redactedText, maxAttachmentBytes);
    const truncationNote = truncatedText === redactedText ? '' : ` It is truncated to ${maxAttachmentBytes} bytes.`;
    const header = `The user added this ${kind} from the Chrome tab ${tab.id}.${truncationNote}`;
    // The end of the lease clears `redactor`, so the redaction above is complete only if the lease is still active.
    signal.throwIfAborted();
    const content = `${header}\n${wrapUntrusted(`${redactor.redact(tab.url)}\n${truncatedText}`)}\n`;
    return { fileName: `${kind}-${++this.textAttachmentCount}.txt`, content };
  }
}
