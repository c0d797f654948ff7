type RegistryKey = Record<string, unknown>;

/** Parses the output of `reg query <policyKey> /s`. A subkey, which is how a list is stored, becomes a nested object. */
export function parseRegistryPolicies(output: string, policyKey: string): RegistryKey {
  const policies: RegistryKey = {};
  let currentKey = policies;
  for (const line of output.split(/\r?\n/)) {
    if (line.startsWith('HKEY_')) {
      currentKey = policies;
      const subkeyNames = line.slice(policyKey.length).split('\\').slice(1);
      for (const name of subkeyNames) currentKey = currentKey[name] = { ...(currentKey[name] as RegistryKey) };
    }
    const [, name, type, data = ''] = /^ {4}(.+?) {4}(REG_\w+) *(.*)$/.exec(line) ?? [];
    if (name) currentKey[name] = type === 'REG_DWORD' ? Number(data) : parseStringValue(data);
  }
  return policies;
}

/** A dictionary policy is stored as a JSON string. */
function parseStringValue(data: string): unknown {
  try {
    return JSON.parse(data);
  } catch {
    return data;
  }
}
