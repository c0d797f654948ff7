import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { DashboardScreenshotRow } from '../../protocol/messages/dashboard.ts';
import { formatErrorForUser } from '../../protocol/rpc/errors.ts';
import { EmptyState, IconButton } from '../components/controls.tsx';
import { formatTime } from '../format.ts';
import { useDashboardStore } from '../dashboard-store.ts';
import { ScreenshotImage } from './screenshot-image.tsx';

export function ScreenshotsView({ rows }: { rows: DashboardScreenshotRow[] }) {
  const [openedId, setOpenedId] = useState<string>();
  if (!rows.length)
    return (
      <EmptyState>
        <p>Screenshots that you or an agent take stay here until the lease ends.</p>
      </EmptyState>
    );
  return (
    <>
      <ul class="gallery">
        {rows.map(({ id, url, takenAt }) => (
          <li key={id}>
            <button title={url} onClick={() => setOpenedId(id)}>
              <ScreenshotImage id={id} alt="Screenshot" />
              <span class="truncate">
                {id} <span class="muted">{formatTime(takenAt)}</span>
              </span>
            </button>
          </li>
        ))}
      </ul>
      <ScreenshotViewer rows={rows} openedId={openedId} onOpen={setOpenedId} />
    </>
  );
}

function ScreenshotViewer({
  rows,
  openedId,
  onOpen,
}: {
  rows: DashboardScreenshotRow[];
  openedId?: string;
  onOpen: (id?: string) => void;
}) {
  const store = useDashboardStore();
  const dialogRef = useRef<HTMLDialogElement>(null);
  const [isZoomed, setZoomed] = useState(false);
  const [status, setStatus] = useState('');
  const index = rows.findIndex(({ id }) => id === openedId);
  const [newerRow, row, olderRow] = [rows[index - 1], rows[index], rows[index + 1]];
  useLayoutEffect(() => {
    setStatus('');
    if (row) dialogRef.current?.showModal();
    else dialogRef.current?.close();
  }, [row?.id]);

  const showOutcome = (operation: Promise<unknown>, successMessage = ''): void =>
    void operation.then(
      () => setStatus(successMessage),
      (error: unknown) => setStatus(formatErrorForUser(error)),
    );

  async function copyScreenshot(id: string): Promise<void> {
    const bytes = Uint8Array.fromBase64(await store.callHost('readScreenshot', id));
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': new Blob([bytes], { type: 'image/png' }) })]);
  }

  return (
    <dialog ref={dialogRef} class="viewer" aria-label="Screenshot" onClose={() => onOpen()}>
      {row && (
        <>
          <div class="toolbar">
            <IconButton icon="chevron-left" label="Newer" disabled={!newerRow} onClick={() => onOpen(newerRow?.id)} />
            <IconButton icon="chevron-right" label="Older" disabled={!olderRow} onClick={() => onOpen(olderRow?.id)} />
            <p class="grow truncate">
              {row.id} <span class="muted">{row.url}</span>
            </p>
            <p role="status">{status}</p>
            <IconButton icon="zoom-in" label="Actual Size" pressed={isZoomed} onClick={() => setZoomed(!isZoomed)} />
            <IconButton icon="copy" label="Copy" onClick={() => showOutcome(copyScreenshot(row.id), 'Copied')} />
            <IconButton
              icon="save"
              label="Save As…"
              onClick={() => showOutcome(store.callHost('saveScreenshot', row.id))}
            />
            <IconButton
              icon="attach"
              label="Add to Chat"
              onClick={() => showOutcome(store.callHost('attachScreenshot', row.id))}
            />
            <IconButton icon="close" label="Close" onClick={() => onOpen()} />
          </div>
          <div class={isZoomed ? 'zoom actual' : 'zoom'} role="group" aria-label="Picture" tabIndex={0}>
            <ScreenshotImage
              key={row.id}
              id={row.id}
              alt={`Screenshot ${row.id}`}
              onClick={() => setZoomed(!isZoomed)}
            />
          </div>
        </>
      )}
    </dialog>
  );
}
