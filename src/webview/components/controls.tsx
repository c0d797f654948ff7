import type { ComponentChildren } from 'preact';

export function Icon({ name, className = '' }: { name: string; className?: string }) {
  return <span class={`codicon codicon-${name} ${className}`} aria-hidden="true" />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  pressed?: boolean;
  expanded?: boolean;
  onClick: () => void;
}

/**
 * Uses `aria-disabled` instead of `disabled`, so that a button such as Back keeps keyboard focus once it is disabled.
 */
export function IconButton({ icon, label, disabled, pressed, expanded, onClick }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon"
      title={label}
      aria-label={label}
      aria-disabled={disabled}
      aria-pressed={pressed}
      aria-expanded={expanded}
      onClick={() => disabled || onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Button({ primary, onClick, children }: { primary?: boolean; onClick: () => void; children: string }) {
  return (
    <button type="button" class={primary ? 'primary' : 'secondary'} onClick={onClick}>
      {children}
    </button>
  );
}

interface FilterInputProps {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (text: string) => void;
}

export function FilterInput({ label, placeholder = label, value, onChange }: FilterInputProps) {
  return (
    <input
      class="filter"
      aria-label={label}
      placeholder={placeholder}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

/** Whether every word of `filter` occurs in `texts`, ignoring case. */
export function matchesFilter(filter: string, ...texts: (string | undefined)[]): boolean {
  if (!filter) return true;
  const text = texts.join(' ').toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((term) => text.includes(term));
}

export function EmptyState({ icon, title, children }: { icon?: string; title?: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      {title && <h2>{title}</h2>}
      {children}
    </div>
  );
}
