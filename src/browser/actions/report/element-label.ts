import { truncateText } from '../../../text/truncate.ts';

/** Returns the label of an element in notes, errors and consent prompts, such as `button "Save"`. */
export function formatElementLabel({ role, name }: { role: string; name?: string }): string {
  return `${role || 'element'}${name ? ` ${JSON.stringify(truncateText(name, 80))}` : ''}`;
}
