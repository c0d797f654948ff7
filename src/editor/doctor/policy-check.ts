import {
  type BrowserExecutable,
  findAllBrowsers,
  type MachineEnvironment,
  getMachineEnvironment,
} from '../../browser/launch/executables.ts';
import { findCompanionConflicts } from '../../browser/launch/policies/policy-conflicts.ts';
import { readPolicies } from '../../browser/launch/policies/read-policies.ts';
import { getErrorMessage } from '../../protocol/rpc/errors.ts';
import { type DoctorFinding, createNoteFinding, policyRemedy } from './doctor-finding.ts';

const checkName = 'Policies';

/**
 * Reads each installed browser's policies from the system, because a companion that is blocked cannot report them.
 * A conflict has the status `note`, because it may concern a browser that is not used with Lanyard.
 */
export async function checkPolicies(machine = getMachineEnvironment()): Promise<DoctorFinding[]> {
  const browsers = await findAllBrowsers(machine);
  const findings = (await Promise.all(browsers.map((browser) => checkBrowserPolicies(browser, machine)))).flat();
  return findings.length ? findings : [{ checkName, status: 'ok', text: 'No system policy blocks the companion.' }];
}

async function checkBrowserPolicies(
  { name, path }: BrowserExecutable,
  machine: MachineEnvironment,
): Promise<DoctorFinding[]> {
  try {
    const conflicts = findCompanionConflicts(await readPolicies(path, machine));
    const text = conflicts.map((conflict) => `In ${name}, ${conflict}.`).join('\n');
    return text ? [createNoteFinding(checkName, text, policyRemedy)] : [];
  } catch (error) {
    return [createNoteFinding(checkName, `The policies of ${name} could not be read: ${getErrorMessage(error)}`)];
  }
}
