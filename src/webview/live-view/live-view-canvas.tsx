import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type {
  DashboardPageState,
  ElementPickPurpose,
  PixelSize,
  DashboardTabRow,
  LiveViewInputEvent,
} from '../../protocol/messages/dashboard.ts';
import { ignoreError } from '../../async/promises.ts';
import type { Point } from '../../protocol/messages/outline.ts';
import { EmptyState } from '../components/controls.tsx';
import { useDashboardStore } from '../dashboard-store.ts';
import { createBatchSender, getRelativePoint, toKeyInput, getModifierMask } from './input-events.ts';
import { ElementPickerOverlay } from './element-picker.tsx';
import { useElementSize } from '../components/use-element-size.ts';

/** Draws the screencast frames of `tab`. For the isolated browser, it also forwards mouse and keyboard input. */
export function LiveViewCanvas({
  tab,
  page,
  pickPurpose,
}: {
  tab: DashboardTabRow;
  page?: DashboardPageState;
  pickPurpose?: ElementPickPurpose;
}) {
  const store = useDashboardStore();
  const containerRef = useRef<HTMLDivElement>(null);
  const canvasRef = useRef<HTMLCanvasElement>(null);
  const keyboardInputRef = useRef<HTMLTextAreaElement>(null);
  const clickCountRef = useRef(0);
  const availableSize = useElementSize(containerRef);
  const [frameSize, setFrameSize] = useState<PixelSize>();
  const sendInput = useMemo(
    () => createBatchSender<LiveViewInputEvent>((events) => store.callHost('dispatchInput', { tabId: tab.id, events })),
    [],
  );

  useEffect(() => {
    store.drawFrame = async ({ tabId: frameTabId, data, width, height }) => {
      const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(data)]));
      const canvas = canvasRef.current;
      if (!canvas || frameTabId !== tab.id) return image.close();
      if (canvas.width !== image.width || canvas.height !== image.height)
        Object.assign(canvas, { width: image.width, height: image.height });
      canvas.getContext('2d', { alpha: false })?.drawImage(image, 0, 0);
      image.close();
      setFrameSize((previousSize) =>
        previousSize?.width === width && previousSize.height === height ? previousSize : { width, height },
      );
    };
    return () => void store.callHost('watchTab', null).catch(ignoreError);
  }, []);
  useEffect(() => {
    if (availableSize.width && availableSize.height)
      store
        .callHost('watchTab', { tabId: tab.id, viewport: { ...availableSize, pixelRatio: devicePixelRatio } })
        .catch(ignoreError);
  }, [availableSize.width, availableSize.height]);

  const hasFrame = !page?.errorMessage && frameSize;
  const isInteractive = !!hasFrame && !!page?.isInteractive && !pickPurpose;
  const scale = frameSize
    ? Math.min(1, availableSize.width / frameSize.width, availableSize.height / frameSize.height)
    : 0;

  function toPagePoint(event: MouseEvent): Point {
    const { x, y } = getRelativePoint(event);
    return { x: x * (frameSize?.width ?? 0), y: y * (frameSize?.height ?? 0) };
  }

  const createMouseHandler = (kind: 'move' | 'down' | 'up') => (event: MouseEvent) => {
    if (!isInteractive) return;
    event.preventDefault();
    if (kind === 'down') {
      keyboardInputRef.current?.focus();
      clickCountRef.current = event.detail;
    }
    const { button, buttons } = event;
    sendInput({
      kind,
      ...toPagePoint(event),
      button,
      buttons,
      clickCount: kind === 'move' ? 0 : clickCountRef.current,
      modifiers: getModifierMask(event),
    });
  };

  function onKeyEvent(event: KeyboardEvent): void {
    if (event.key === 'Escape' && event.shiftKey) return containerRef.current?.focus();
    const input = toKeyInput(event);
    if (!input) return;
    event.preventDefault();
    event.stopPropagation();
    sendInput(input);
  }

  function onTextInput({ currentTarget, isComposing }: Event & { isComposing?: boolean }): void {
    const textArea = currentTarget as HTMLTextAreaElement;
    if (isComposing || !textArea.value) return;
    sendInput({ kind: 'text', text: textArea.value });
    textArea.value = '';
  }

  return (
    <div
      ref={containerRef}
      class="viewport"
      role="group"
      aria-label={isInteractive ? 'The page. Press Enter to use it.' : 'The page'}
      tabIndex={isInteractive ? 0 : undefined}
      onKeyDown={(event) => {
        if (event.target !== containerRef.current || event.key !== 'Enter') return;
        event.preventDefault();
        keyboardInputRef.current?.focus();
      }}
    >
      <div
        class="live-frame"
        hidden={!hasFrame}
        style={frameSize && { width: `${frameSize.width * scale}px`, height: `${frameSize.height * scale}px` }}
        onPointerDown={({ currentTarget, pointerId }) => isInteractive && currentTarget.setPointerCapture(pointerId)}
        onMouseMove={createMouseHandler('move')}
        onMouseDown={createMouseHandler('down')}
        onMouseUp={createMouseHandler('up')}
        onContextMenu={(event) => event.preventDefault()}
        onWheel={(event) => {
          if (!isInteractive && !pickPurpose) return;
          event.preventDefault();
          sendInput({ kind: 'wheel', ...toPagePoint(event), deltaX: event.deltaX, deltaY: event.deltaY });
        }}
      >
        <canvas ref={canvasRef} role="img" aria-label={`Live view of ${tab.title || tab.url}`} />
        {pickPurpose && <ElementPickerOverlay tabId={tab.id} purpose={pickPurpose} />}
      </div>
      {!hasFrame && (
        <EmptyState icon={page?.errorMessage && 'warning'}>
          <p>{page?.errorMessage ?? 'Waiting for the first frame…'}</p>
        </EmptyState>
      )}
      {isInteractive && (
        <>
          <textarea
            ref={keyboardInputRef}
            tabIndex={-1}
            aria-label="Keys go to the page. Press Shift+Escape to leave it."
            onKeyDown={onKeyEvent}
            onKeyUp={onKeyEvent}
            onInput={onTextInput}
            onCompositionEnd={onTextInput}
          />
          <span class="hint enter" aria-hidden="true">
            Press Enter to use the page
          </span>
          <span class="hint leave" aria-hidden="true">
            Shift+Escape leaves the page
          </span>
        </>
      )}
    </div>
  );
}
