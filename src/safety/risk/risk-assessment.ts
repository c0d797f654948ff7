/** The kinds of action that one approval covers for a site until the lease ends. */
export type PreApprovalKind = 'script' | 'mock' | 'upload' | 'credentials' | 'send' | 'account';

/** A context in which an action runs without a prompt. */
export type ConsentExemption = 'isolated-browser' | 'trusted-server';

/**
 * The consent that an action requires. `actionDescription` is the verb phrase in the prompt, such as "delete
 * something". `text` is content to show with it, such as an outgoing message. `exemptions` defaults to all exemptions.
 */
export type RiskAssessment =
  | { level: 'none' }
  | { level: 'pre-approval'; kind: PreApprovalKind; actionDescription: string; text?: string }
  | { level: 'confirmation'; actionDescription: string; text?: string; exemptions?: ConsentExemption[] }
  | { level: 'hand-off'; actionDescription: string };
