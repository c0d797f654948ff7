import type { ToolOutput } from '../../../results/tool-output.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';

export interface InspectOptions {
  target?: string;
  styles?: string[];
  filter?: string;
  id?: string;
  clear?: boolean;
  /** The maximum size of the result in UTF-8 bytes. */
  budgetBytes: number;
}

/** Handles one value of the `what` input of `chrome_inspect`. */
export type InspectionHandler = (context: TabCallContext, options: InspectOptions) => Promise<ToolOutput>;
