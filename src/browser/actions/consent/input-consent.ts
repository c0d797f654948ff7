import { LanyardError, snapshotRemedy } from '../../../protocol/rpc/errors.ts';
import type { ControlDescriptor } from '../../../protocol/messages/control-descriptor.ts';
import { type AssessedAction, assessRisk } from '../../../safety/risk/assess-risk.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import type { InputDispatcher } from '../input/input-dispatcher.ts';
import { formatElementLabel } from '../report/element-label.ts';

/** The purpose of an input. `kind` and `option` determine its confirmation level, and `verb` appears in the prompt. */
export interface InputIntent {
  kind: Exclude<AssessedAction['kind'], 'accept-dialog'>;
  verb: string;
  option?: string;
}

/** Enforces the confirmation level of `intent` on `control`. Returns whether the user was prompted. */
export async function requireInputConsent(
  context: TabCallContext,
  dispatcher: InputDispatcher,
  { kind, verb, option }: InputIntent,
  control: ControlDescriptor,
  label: string,
): Promise<boolean> {
  const risk = assessRisk({ kind, control, option });
  if (risk.level !== 'none') await dispatcher.stopInterception();
  return context.requireConsent(risk, {
    url: control.url,
    actionDetail: `${verb} ${control.name ? formatElementLabel(control) : label}`,
  });
}

/** Requests consent to paste the user's clipboard into the element `label`. Returns whether the user was prompted. */
export function requestPasteConsent(context: TabCallContext, url: string, label: string): Promise<boolean> {
  return context.requireConsent(
    { level: 'confirmation', actionDescription: 'paste from your clipboard' },
    { url, actionDetail: `paste into ${label}` },
  );
}

/** Whether an input activates a link to a different document. */
export function isLinkNavigation({ kind }: InputIntent, { href, url }: ControlDescriptor): boolean {
  return kind === 'activate' && !!href && href.split('#')[0] !== url.split('#')[0];
}

/** Throws `STALE_REF` if `currentControl` is undefined, or differs from `approvedControl` in an approved attribute. */
export function assertControlUnchanged(
  approvedControl: ControlDescriptor,
  currentControl: ControlDescriptor | undefined,
): void {
  if (
    currentControl &&
    JSON.stringify(getConsentAttributes(approvedControl)) === JSON.stringify(getConsentAttributes(currentControl))
  )
    return;
  throw new LanyardError('STALE_REF', 'The page changed while the prompt was open, so no input was dispatched.', {
    remedy: snapshotRemedy,
  });
}

/** Returns the attributes that the user approves. The other attributes change with hover styles and live text. */
function getConsentAttributes({
  role,
  name,
  url,
  href,
  action,
  method,
  fields,
  submitter,
  context,
}: ControlDescriptor): unknown {
  return [role, name, url, href, action, method, fields, context?.title, submitter && getConsentAttributes(submitter)];
}
