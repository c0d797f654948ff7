import type { ContextDescriptor } from '../../protocol/messages/control-descriptor.ts';
import { type KeywordCategory, NormalizedLabel } from './keywords/normalized-label.ts';
import type { RiskAssessment } from './risk-assessment.ts';

/** The commands that are risky regardless of context, highest risk first. The first that a label matches applies. */
export const assessmentsByRisk = {
  changeSecret: { level: 'hand-off', actionDescription: 'change a password or second factor' },
  transfer: { level: 'hand-off', actionDescription: 'transfer money' },
  bypassWarning: { level: 'hand-off', actionDescription: 'pass a security warning' },
  terminate: { level: 'confirmation', actionDescription: 'end an account, order or subscription' },
  delete: { level: 'confirmation', actionDescription: 'delete something' },
  remove: { level: 'confirmation', actionDescription: 'remove something' },
  buy: { level: 'confirmation', actionDescription: 'buy or pay for something' },
  merge: { level: 'confirmation', actionDescription: 'merge changes' },
  deploy: { level: 'confirmation', actionDescription: 'deploy or release something' },
  createKey: { level: 'confirmation', actionDescription: 'create a key or token' },
  grant: { level: 'confirmation', actionDescription: 'grant access' },
  createAccount: { level: 'pre-approval', kind: 'account', actionDescription: 'create an account' },
  send: { level: 'pre-approval', kind: 'send', actionDescription: 'send or post in your name' },
} satisfies Partial<Record<KeywordCategory, RiskAssessment>>;

export type RiskCategory = keyof typeof assessmentsByRisk;

const riskOrder = Object.keys(assessmentsByRisk) as RiskCategory[];

function findFirstRisk(predicate: (risk: RiskCategory) => boolean): RiskCategory | undefined {
  return riskOrder.find(predicate);
}

export function findHighestRisk(candidates: (RiskCategory | undefined)[]): RiskCategory | undefined {
  return findFirstRisk((risk) => candidates.includes(risk));
}

/** Whether `clause` only dismisses, shows or continues, like the second verb of "Pay and close". */
export function isNeutralCommand(clause: NormalizedLabel): boolean {
  return clause.hasCommand('decline') || clause.hasCommand('proceed');
}

function isRefusal(phrase: NormalizedLabel): boolean {
  // "Cancel order" and "Close account" begin like a refusal.
  return phrase.hasCommand('decline') && !phrase.hasCommand('terminate');
}

/** Returns the risky commands of `label`, highest risk first. A refusal covers only its own clause. */
export function findCommands(label: NormalizedLabel): RiskCategory[] {
  const clauses = label.splitAtPunctuation().flatMap((part) => part.splitAtConjunctions());
  // Without a neutral verb the clauses may be nouns, as in "Refund and returns".
  const isCommandList = clauses.some(isNeutralCommand) && !label.hasKeyword('explain');
  const phrases = [label, ...(isCommandList ? clauses : [])].filter((phrase) => !isRefusal(phrase));
  return riskOrder.filter((risk) => phrases.some((phrase) => phrase.hasCommand(risk)));
}

export function findPrimaryCommand(label: NormalizedLabel): RiskCategory | undefined {
  return findCommands(label)[0];
}

/**
 * Returns the risk of agreeing to a dialog or section. Only its title, questions and warnings are assessed, because the
 * remaining text may be arbitrary prose.
 */
export function assessAgreementRisk({ title, text, isDialog }: ContextDescriptor): RiskCategory | undefined {
  const sentences = [title, ...text.split(/\n|(?<=[。？！])|(?<=[.?!]) /)];
  const questions = sentences.filter(isQuestion).map((sentence) => new NormalizedLabel(sentence));
  const heading = new NormalizedLabel(title);
  const promptedRisk =
    findFirstRisk((risk) => questions.some((question) => question.hasKeyword(risk))) ?? findPrimaryCommand(heading);
  if (promptedRisk || !isDialog || questions.some(({ isHarmless }) => isHarmless)) return promptedRisk;
  const fullText = new NormalizedLabel(text);
  if (fullText.hasKeyword('charge')) return 'buy';
  return fullText.hasKeyword('loss') ? 'delete' : undefined;
}

function isQuestion(sentence: string): boolean {
  return /[?？]\s*$|[吗嗎か]。?$|是否|are you sure|about to|(?:please|to) confirm/i.test(sentence);
}

const urlRiskPatterns: [RiskCategory, RegExp][] = [
  ['delete', /^(?:delete|destroy|remove|revoke)$/],
  ['buy', /^(?:buy|pay|purchase|charge|placeorder)$/],
  ['merge', /^merge$/],
  ['deploy', /^deploy$/],
];

/**
 * Returns the risk of the verb in `url`, as in `/posts/7/delete`, `delete_user.php` or `?action=delete`. A slug of more
 * than two words is ignored.
 */
export function assessUrlRisk(url: string): RiskCategory | undefined {
  const [, path = '', query = ''] = /^(?:\w+:\/\/[^/]*)?([^?]*)(.*)/.exec(url.toLowerCase()) ?? [];
  const lastSegment = path.split('/').findLast((segment) => /[a-z]/.test(segment)) ?? '';
  const queryAction = /[?&](?:action|do|op|cmd)=(\w+)/.exec(query)?.[1];
  if (queryAction === 'trash') return 'delete';
  const tokens = (queryAction ?? lastSegment).replace(/\.\w+$/, '').split(/[-_]/);
  if (tokens.length > 2) return undefined;
  return urlRiskPatterns.find(([, verbPattern]) =>
    [tokens.join(''), ...tokens].some((token) => verbPattern.test(token)),
  )?.[0];
}
