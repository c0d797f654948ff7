import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { DashboardLeaseState } from '../protocol/messages/dashboard.ts';
import { Button, Icon, IconButton } from './components/controls.tsx';
import { formatCountdown } from './format.ts';
import { useDashboardStore } from './dashboard-store.ts';

export function LeaseBar({ lease, children }: { lease: DashboardLeaseState; children: ComponentChildren }) {
  const store = useDashboardStore();
  const isLocked = lease.remainingMs === 0;
  return (
    <header class="lease">
      <div class="lease-row">
        <Icon name={isLocked ? 'lock' : 'unlock'} className={isLocked ? '' : 'status-success'} />
        <h1 aria-live="polite">{isLocked ? 'Locked' : 'Authorized'}</h1>
        {!!lease.remainingMs && <LeaseCountdown lease={lease} />}
        <p class="scope muted">
          {lease.scopeText} {lease.connectionText}
        </p>
        <div class="actions">
          {!!lease.remainingMs && <Button onClick={() => store.runUserRequest('runCommand', 'extend')}>Extend</Button>}
          <Button
            primary={isLocked}
            onClick={() => store.runUserRequest('runCommand', isLocked ? 'authorize' : 'revoke')}
          >
            {isLocked ? 'Authorize' : 'Revoke'}
          </Button>
          {children}
        </div>
      </div>
      {lease.approvals.length > 0 && (
        <div class="approvals">
          <span id="approvals" class="muted">
            Pre-approved
          </span>
          <ul aria-labelledby="approvals">
            {lease.approvals.map(({ id, label }) => (
              <li key={id}>
                {label}
                <IconButton
                  icon="close"
                  label={`Withdraw ${label}`}
                  onClick={() => store.runUserRequest('withdrawApproval', id)}
                />
              </li>
            ))}
          </ul>
        </div>
      )}
    </header>
  );
}

/** Counts down from `lease.remainingMs`, because the clock of a remote extension host may differ from this one. */
function LeaseCountdown({ lease }: { lease: DashboardLeaseState }) {
  const endsAt = useMemo(() => Date.now() + (lease.remainingMs ?? 0), [lease]);
  const [, setTickTime] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTickTime(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [endsAt]);
  const remainingMs = endsAt - Date.now();
  return (
    <span role="timer" class={remainingMs <= 60_000 ? 'badge expiring' : 'badge'}>
      {formatCountdown(remainingMs)} left
    </span>
  );
}
