import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getElementBox } from '../dom/viewport.ts';
import { findElementAtPoint, isInclusiveAncestor } from '../dom/flat-tree.ts';
import { dispatchChangeEvents, getInputKind } from './control-values.ts';
import { requireElement, findElement, getElementId } from '../dom/element-ids.ts';
import { queryAll } from '../dom/shadow-roots.ts';

/** Receives files as bytes, which works for remote workspaces and without Chrome's file access permission. */
export class FileUploader {
  private stagedFiles: { name: string; type: string; chunks: BlobPart[] }[] = [];

  stageFileChunk({ index, name, type, base64 }: RpcParams<PageApi['stageFileChunk']>): void {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    (this.stagedFiles[index] ??= { name, type, chunks: [] }).chunks.push(bytes);
  }

  findFileInput({ id }: RpcParams<PageApi['findFileInput']>): number | null {
    this.stagedFiles = [];
    const element = requireElement(id);
    const inputs = [element, element.closest('label')?.control, ...queryAll('input[type="file"]', element)].filter(
      (input) => input && getInputKind(input) === 'file',
    );
    return inputs[0] && new Set(inputs).size === 1 ? getElementId(inputs[0]) : null;
  }

  /** Returns whether the page accepted the staged files. */
  deliverFiles({ id, by }: RpcParams<PageApi['deliverFiles']>): boolean {
    const dataTransfer = new DataTransfer();
    for (const { name, type, chunks } of this.stagedFiles) dataTransfer.items.add(new File(chunks, name, { type }));
    this.stagedFiles = [];
    if (by === 'drop') return dropFiles(requireElement(id), dataTransfer);

    // A button may open the chooser for an input that is not in the document.
    const input = findElement(id) as HTMLInputElement;
    if (dataTransfer.files.length > 1 && !input.multiple)
      throw new LanyardError('INVALID_INPUT', 'paths: this input accepts only one file.');
    if (input.disabled) throw new LanyardError('NOT_ACTIONABLE', 'The file input is disabled.');
    input.files = dataTransfer.files;
    dispatchChangeEvents(input);
    return true;
  }
}

function dropFiles(dropZone: Element, dataTransfer: DataTransfer): boolean {
  const { x, y, width, height } = getElementBox(dropZone);
  const [clientX, clientY] = [x + width / 2, y + height / 2];
  const hitElement = findElementAtPoint(clientX, clientY);
  const target = hitElement && isInclusiveAncestor(dropZone, hitElement) ? hitElement : dropZone;
  const dispatchDragEvent = (type: string): boolean =>
    !target.dispatchEvent(
      new DragEvent(type, { dataTransfer, clientX, clientY, bubbles: true, cancelable: true, composed: true }),
    );
  dispatchDragEvent('dragenter');
  const isAccepted = dispatchDragEvent('dragover');
  dispatchDragEvent(isAccepted ? 'drop' : 'dragleave');
  return isAccepted;
}
