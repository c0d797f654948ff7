import { toLanyardError } from '../../protocol/rpc/errors.ts';

export interface DoctorFinding {
  checkName: string;
  status: 'ok' | 'note' | 'FAILED';
  text: string;
  remedy?: string;
}

export const policyRemedy =
  'See chrome://policy. Only your administrator can change a policy: restarting or reinstalling has no effect.';

export const createNoteFinding = (checkName: string, text: string, remedy?: string): DoctorFinding => ({
  checkName,
  status: 'note',
  text,
  remedy,
});

/** Runs one check. `callback` returns the text of a passed check, or throws an error that describes the failure. */
export async function runCheck(
  checkName: string,
  remedy: string,
  callback: () => string | Promise<string>,
): Promise<DoctorFinding> {
  try {
    return { checkName, status: 'ok', text: await callback() };
  } catch (error) {
    // The check's `remedy` replaces that of the error, which often is to run Doctor.
    const { message, details = [], reason } = toLanyardError(error);
    const text = [message, ...details].join('\n');
    return { checkName, status: 'FAILED', text, remedy: reason === 'policy' ? policyRemedy : remedy };
  }
}

export function formatFindings(findings: DoctorFinding[], isComplete: boolean): string {
  const failedCount = findings.filter(({ status }) => status === 'FAILED').length;
  const summary = failedCount ? `${failedCount} of ${findings.length} checks failed.` : 'No check failed.';
  const lines = findings.map(({ checkName, status, text, remedy }) => {
    const indent = `\n${' '.repeat(26)}`;
    const wrappedLines = [...text.trim().split('\n'), ...(remedy ? [`→ ${remedy}`] : [])].flatMap(wrapLine);
    return status.padEnd(8) + checkName.padEnd(18) + wrappedLines.join(indent);
  });
  return `Lanyard Doctor: ${isComplete ? summary : 'checking…'}\n\n${lines.join('\n')}\n`;
}

function wrapLine(line: string): string[] {
  return line.match(/\S.{0,69}(?=\s|$)|\S+/g) ?? [];
}
