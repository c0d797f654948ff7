import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { DashboardHostApi, ElementPickPurpose } from '../../protocol/messages/dashboard.ts';
import type { Point } from '../../protocol/messages/outline.ts';
import type { RpcReply } from '../../protocol/rpc/rpc-connection.ts';
import { Button, Icon } from '../components/controls.tsx';
import { type DashboardStore, useDashboardStore } from '../dashboard-store.ts';
import { createBatchSender, getRelativePoint } from './input-events.ts';

interface ElementPickerProps {
  tabId: string;
  purpose: ElementPickPurpose;
}

function pickElement(store: DashboardStore, picker: ElementPickerProps, pointOrTarget: Point | string): void {
  store.runUserRequest('addPickedElement', { ...picker, pointOrTarget }, () =>
    store.setState({ pickPurpose: undefined }),
  );
}

/** Shows the picker's instructions, and a target input for picking an element with the keyboard. */
export function ElementPickerBar(props: ElementPickerProps) {
  const store = useDashboardStore();
  const inputRef = useRef<HTMLInputElement>(null);
  const cancelPicking = (): void => store.setState({ pickPurpose: undefined, errorMessage: '' });
  useEffect(() => {
    const previouslyFocused = document.activeElement as HTMLElement | null;
    inputRef.current?.focus();
    return () => {
      if (document.hasFocus()) previouslyFocused?.focus();
    };
  }, []);
  return (
    <form
      class="banner"
      onKeyDown={({ key }) => key === 'Escape' && cancelPicking()}
      onSubmit={(event) => {
        event.preventDefault();
        pickElement(store, props, inputRef.current?.value ?? '');
      }}
    >
      <Icon name="inspect" />
      <label for="target">Click an element, or name it</label>
      <input ref={inputRef} id="target" class="grow" placeholder="Save, or #cart .total" spellcheck={false} required />
      <Button onClick={cancelPicking}>Cancel</Button>
    </form>
  );
}

/** Overlays the live view and draws the highlight itself, so that the page is neither modified nor clicked. */
export function ElementPickerOverlay(props: ElementPickerProps) {
  const store = useDashboardStore();
  const [highlight, setHighlight] = useState<RpcReply<DashboardHostApi['getElementHighlight']>>();
  const requestHighlight = useMemo(
    () =>
      createBatchSender<Point>(async (points) =>
        setHighlight(
          await store.callHost('getElementHighlight', { tabId: props.tabId, point: points.at(-1) as Point }),
        ),
      ),
    [props.tabId],
  );
  const toPercent = (fraction: number): string => `${fraction * 100}%`;
  const box = highlight?.box;
  return (
    <div
      class="picker"
      onMouseMove={(event) => requestHighlight(getRelativePoint(event))}
      onMouseDown={(event) => event.preventDefault()}
      onMouseLeave={() => setHighlight(undefined)}
      onWheel={() => setHighlight(undefined)}
      onClick={(event) => pickElement(store, props, getRelativePoint(event))}
    >
      {box && (
        <>
          <div
            class="outline"
            style={{
              left: toPercent(box.x),
              top: toPercent(box.y),
              width: toPercent(box.width),
              height: toPercent(box.height),
            }}
          />
          <span class={box.y + box.height / 2 > 0.5 ? 'label truncate align-top' : 'label truncate'}>
            {highlight.label}
          </span>
        </>
      )}
    </div>
  );
}
