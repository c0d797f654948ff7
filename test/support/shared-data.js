import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Third-party test data, which is outside the checkout and not part of the project. */
export const sharedDataDirectory = fileURLToPath(new URL('../../../shared/data/', import.meta.url));

export const hasSharedData = existsSync(sharedDataDirectory);

/** Like `describe`, but skips the suite if `sharedDataDirectory` does not exist. */
export function describeWithSharedData(title, suite) {
  if (hasSharedData) describe(title, suite);
  else it.skip(`${title} (skipped: ../shared/data is absent)`);
}
