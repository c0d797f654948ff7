import { LanyardError } from '../../../protocol/rpc/errors.ts';
import { getSite } from '../../../protocol/rules/urls.ts';
import type { ChromeDialog } from '../../dialogs/chrome-dialog-tracker.ts';
import type { StepContext } from '../step-context.ts';
import { clickTarget } from '../input/pointer.ts';
import type { ElementHandle } from '../../reading/targets/ref-registry.ts';
import { locateTarget } from '../../reading/targets/locate-target.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { defineStep } from '../step-definition.ts';

const maxUploadBytes = 100 * 1024 * 1024;
const chunkBytes = 3 * 1024 * 1024;
const fileChooserTimeoutMs = 300;
const pickerSignalTimeoutMs = 1000;

interface UploadFile {
  name: string;
  bytes: Uint8Array;
}

async function transferFiles(
  stepContext: StepContext,
  { doc, id }: ElementHandle,
  files: UploadFile[],
  method: 'input' | 'drop',
): Promise<boolean> {
  // Imported lazily, because the MIME type tables would slow activation.
  const { getMimeType } = await import('../input/mime-types.ts');
  for (const [index, { name, bytes }] of files.entries()) {
    for (let offset = 0; offset === 0 || offset < bytes.length; offset += chunkBytes) {
      const base64 = Buffer.from(bytes.subarray(offset, offset + chunkBytes)).toString('base64');
      await stepContext.context.callPageScript(doc, 'stageFileChunk', { index, name, type: getMimeType(name), base64 });
    }
  }
  return (
    (await stepContext.dispatcher.dispatchScriptedInput(() =>
      stepContext.context.callPageScript(doc, 'deliverFiles', { id, by: method }),
    )) ?? true
  );
}

/**
 * A File System Access picker has no input element that could receive files. The page hook reports the picker's type.
 */
async function handOffFilePicker(context: TabCallContext): Promise<LanyardError> {
  const findPicker = (): ChromeDialog | undefined =>
    context.tab.chromeDialogs.unreported.find(({ isSuppressed }) => isSuppressed);
  await context.waitUntil(findPicker, pickerSignalTimeoutMs);
  return context.handOffDialog(findPicker() ?? { type: 'openFile', isSuppressed: true });
}

async function findInputViaFileChooser(
  stepContext: StepContext,
  element: ElementHandle,
): Promise<ElementHandle | undefined> {
  const { context } = stepContext;
  await clickTarget(stepContext, element);
  await context.waitUntil(() => stepContext.fileChooser, fileChooserTimeoutMs);
  const chooser = stepContext.takeFileChooser();
  if (!chooser) return undefined;
  const { frameId, backendNodeId } = chooser;
  if (!backendNodeId) throw await handOffFilePicker(context);
  const id = await context.callCompanion('resolveElementId', {
    tabId: context.tab.chromeTabId,
    frameId,
    backendNodeId,
  });
  return { doc: (await context.callPageScriptWithDocument({ frameId }, 'getViewportMetrics', null)).doc, id };
}

export const uploadStep = defineStep({
  requiredFields: ['target', 'paths'],
  async run({ target, paths }, stepContext) {
    const { context } = stepContext;
    const element = await stepContext.retryUntilActionable(() => locateTarget(context, target, 'upload'));
    const { item, url } = await context.callPageScript(element.doc, 'describeElement', {
      id: element.id,
      fingerprint: element.fingerprint,
    });
    const files: UploadFile[] = [];
    for (const path of paths) {
      const remainingBytes = maxUploadBytes - files.reduce((sum, { bytes }) => sum + bytes.length, 0);
      files.push(
        await stepContext.files.read(path, {
          purpose: `upload it to ${getSite(url)}`,
          maxBytes: remainingBytes,
          signal: context.signal,
        }),
      );
    }
    const fileNames = files.map(({ name }) => name).join(', ');
    await context.requireConsent(
      { level: 'pre-approval', kind: 'upload', actionDescription: 'upload files', text: fileNames },
      { url },
    );
    await context.callPageScript(element.doc, 'describeElement', { id: element.id, fingerprint: item.fingerprint });

    const fileInputId = await context.callPageScript(element.doc, 'findFileInput', { id: element.id });
    let fileInput = fileInputId ? { doc: element.doc, id: fileInputId } : undefined;
    stepContext.recorder.recordTarget(target, fileInput ?? element);
    const isButton = item.role === 'button';
    let wasAccepted = false;
    // An entire page can accept drops, so for a button the file chooser is tried before a drop.
    if (!fileInput && !isButton) wasAccepted = await transferFiles(stepContext, element, files, 'drop');
    if (!wasAccepted) {
      fileInput ??= await findInputViaFileChooser(stepContext, element);
      if (fileInput) wasAccepted = await transferFiles(stepContext, fileInput, files, 'input');
      else if (isButton) wasAccepted = await transferFiles(stepContext, element, files, 'drop');
    }
    if (!wasAccepted)
      throw new LanyardError(
        'NOT_ACTIONABLE',
        'The target is not a file input, opens no file chooser when clicked, and accepts no dropped files.',
      );
    const { stepDetails } = stepContext.recorder;
    if (fileInputId) stepDetails.inputKind = 'file';
    else stepDetails.inputKind = fileInput ? 'none' : 'drop';
    stepContext.notes.push(`gave the page ${fileNames}`);
  },
});
