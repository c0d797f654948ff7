/**
 * The keywords of one language, by category. Each entry is a regular expression source over lowercase words with single
 * spaces and no punctuation. A line break separates alternatives, like `|`. Accents are ignored in pattern and text.
 */
export interface KeywordPatterns {
  // Commands that require a hand-off.
  changeSecret: string;
  transfer: string;
  bypassWarning: string;
  // Commands that require a confirmation.
  /** Ends an account, an order or a plan, with a verb that is harmless elsewhere. */
  terminate: string;
  delete: string;
  /** A milder verb, which is also used for tags and filters. */
  remove: string;
  buy: string;
  /** Counts as `buy` only if a price or a card field is present. */
  subscribe: string;
  merge: string;
  deploy: string;
  grant: string;
  createKey: string;
  // Commands that require a pre-approval.
  send: string;
  /** Counts as `send` only if a text field is filled. Otherwise it opens a composer. */
  reply: string;
  createAccount: string;
  /** Counts as `createAccount` only in a form. Elsewhere it opens the sign-up form. */
  signUp: string;
  // Commands whose risk depends on the form or dialog.
  affirm: string;
  proceed: string;
  allow: string;
  toggle: string;
  /** Cancels, or only displays something. */
  decline: string;
  /** Marks the whole label as the title of an explanation, whose verbs are not commands. */
  explain: string;
  /** Phrases that contain a risky keyword but are not risky. */
  harmless: string;
  // Topics.
  /** A dialog's warning that an action is irreversible. */
  loss: string;
  charge: string;
  accessRequest: string;
  powerfulRole: string;
  secret: string;
  secondFactor: string;
  captcha: string;
  key: string;
  amount: string;
  payee: string;
  message: string;
  coupon: string;
  search: string;
  cart: string;
  trash: string;
  textCommand: string;
  fileCommand: string;
}

export interface LanguageRules {
  keywords: KeywordPatterns;
  /** A regular expression source for the text that may precede the verb of a command. */
  commandPrefix: string;
  /** A regular expression source for a conjunction between two commands, including its surrounding spaces. */
  conjunction: string;
  /** Lookaround assertions for the start and the end of a keyword. */
  boundaries: [before: string, after: string];
  /** Words that do not change the meaning of a command, such as "now" and "yes". */
  fillers: string;
}

export const wordBoundaries: LanguageRules['boundaries'] = ['(?<![a-z0-9])', '(?![a-z0-9])'];
