import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useElementSize } from './use-element-size.ts';

const rowHeight = 24;
const overscanRowCount = 8;

interface VirtualListProps<Row> {
  label: string;
  rows: Row[];
  selectedId?: string | number;
  /** If set, the list has the role `tree`, and heading rows cannot be selected. */
  isHeading?: (row: Row) => boolean;
  /** Keeps the newest row in view, until the user scrolls away. */
  shouldAutoScroll?: boolean;
  onSelect: (row: Row) => void;
  /** Called on click or Enter. */
  onOpen?: (row: Row) => void;
  children: (row: Row) => ComponentChildren;
}

/** A list that renders only the visible rows, plus `overscanRowCount` on each side. */
export function VirtualList<Row extends { id: string | number }>(props: VirtualListProps<Row>) {
  const { label, rows, selectedId, isHeading, shouldAutoScroll, onSelect, onOpen, children } = props;
  const id = useId();
  const containerRef = useRef<HTMLDivElement>(null);
  const isAtEndRef = useRef(true);
  const { height } = useElementSize(containerRef);
  const [scrollOffset, setScrollOffset] = useState(0);
  const selectedIndex = rows.findIndex((row) => row.id === selectedId);
  const firstIndex = Math.max(0, Math.min(rows.length, Math.floor(scrollOffset / rowHeight)) - overscanRowCount);
  const renderedRows = rows.slice(firstIndex, firstIndex + Math.ceil(height / rowHeight) + 2 * overscanRowCount);

  useLayoutEffect(() => {
    if (shouldAutoScroll && isAtEndRef.current && selectedIndex < 0)
      containerRef.current?.scrollTo(0, rows.length * rowHeight);
  }, [rows, height]);
  useLayoutEffect(() => {
    const list = containerRef.current;
    if (!list || selectedIndex < 0) return;
    list.scrollTop = Math.min(
      selectedIndex * rowHeight,
      Math.max(list.scrollTop, (selectedIndex + 1) * rowHeight - list.clientHeight),
    );
  }, [selectedId, height]);

  function onKeyDown(event: KeyboardEvent): void {
    const pageRowCount = Math.floor(height / rowHeight);
    const offsetsByKey: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRowCount,
      PageUp: -pageRowCount,
      End: Infinity,
      Home: -Infinity,
    };
    const rowOffset = offsetsByKey[event.key];
    const selectableRows = rows.filter((row) => !isHeading?.(row));
    const currentIndex = selectableRows.findIndex((row) => row.id === selectedId);
    const startIndex = currentIndex < 0 && shouldAutoScroll ? selectableRows.length : currentIndex;
    const row = selectableRows[Math.max(0, Math.min(selectableRows.length - 1, startIndex + (rowOffset ?? 0)))];
    if (!row || (!rowOffset && event.key !== 'Enter')) return;
    event.preventDefault();
    onSelect(row);
    if (!rowOffset) onOpen?.(row);
  }

  return (
    <div
      ref={containerRef}
      class="list"
      role={isHeading ? 'tree' : 'listbox'}
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={renderedRows[selectedIndex - firstIndex] && `${id}-${selectedIndex}`}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEndRef.current = scrollHeight - scrollTop - clientHeight < rowHeight;
        setScrollOffset(scrollTop);
      }}
    >
      <div role="presentation" style={{ height: `${rows.length * rowHeight}px` }}>
        {renderedRows.map((row, offset) => {
          const index = firstIndex + offset;
          const isHeadingRow = isHeading?.(row);
          const ariaProps = isHeading
            ? ({ role: 'treeitem', 'aria-level': isHeadingRow ? 1 : 2 } as const)
            : ({ role: 'option', 'aria-posinset': index + 1, 'aria-setsize': rows.length } as const);
          return (
            <div
              {...ariaProps}
              key={row.id}
              id={`${id}-${index}`}
              class={isHeadingRow ? 'row heading' : 'row'}
              style={{ top: `${index * rowHeight}px`, height: `${rowHeight}px` }}
              aria-selected={isHeadingRow ? undefined : index === selectedIndex}
              onClick={() => {
                if (isHeadingRow) return;
                onSelect(row);
                onOpen?.(row);
              }}
            >
              {children(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
