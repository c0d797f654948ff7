import type { ContentFormat } from '../../../protocol/messages/page.ts';
import type { JobRunner } from '../../../jobs/job-runner.ts';
import type { FileAccess } from '../../../safety/files/file-access.ts';
import type { TableData } from './table-serialization.ts';

export interface ExtractOptions {
  target?: string;
  /** Whether to extract the entire page instead of only its main content. */
  includesWholePage: boolean;
  format: ContentFormat;
  next?: string;
  limit: number;
  /** Whether to extract only the largest table, as an output file requires. */
  isSingleTable: boolean;
}

export interface ExtractDependencies {
  jobs: JobRunner;
  files: FileAccess;
  /** Called for each collected page, before pagination advances. */
  onPage(): Promise<void>;
}

export interface ExtractionResult {
  text: string;
  /** The structured form of `text`, if that is a single table. */
  table?: TableData;
  /** Lanyard's comments on `text`. False entries are ignored. */
  notes: (string | false)[];
}

export const virtualListNote = "The list looks virtual, so rows off screen may be missing: use next 'scroll'.";

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
