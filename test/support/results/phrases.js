/**
 * Lanyard's wording in negative assertions. `doesNotMatch` passes vacuously once a phrase is reworded, so every entry
 * also has a positive assertion, which then fails.
 */
export const phrases = {
  busyPage: /busy/,
  claimedByOtherAgent: /was claimed by/,
  download: /download/,
  errorLine: /^error/m,
  escapedCells: /apostrophe/,
  guessedEncoding: /Decoded as/,
  missingTerms: /No text/,
  navigateHint: /chrome_navigate/,
  preApprovedSites: /Pre-approved/,
  tabAssignedByUser: /The user assigned you/,
  tabsGone: /are gone/,
  uploadHint: /upload step/,
};
