import { JSONPathEnvironment, type JSONPathQuery, type JSONValue } from 'json-p3';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';

const environment = new JSONPathEnvironment({ maxRecursionDepth: 1000 });

/** Returns the values in the JSON `text` that the RFC 9535 `path` selects, each serialized on one line. */
export function selectJsonValues(text: string, path: string): string[] {
  const query = compileJsonPath(path);
  return Array.from(query.lazyQuery(parseCaptureJson(text)), (node) => JSON.stringify(node.value));
}

/** Prepends the root identifier `$` if `path` starts with a segment or a member name. */
function addRootIdentifier(path: string): string {
  if (/^[.[]/.test(path)) return `$${path}`;
  return /^[\p{L}_]/u.test(path) ? `$.${path}` : path;
}

function compileJsonPath(path: string): JSONPathQuery {
  try {
    return environment.compile(addRootIdentifier(path));
  } catch (error) {
    const reason = getErrorMessage(error).slice(0, 200);
    throw new LanyardError('INVALID_INPUT', `jsonPath: ${reason}.`, {
      remedy: 'Write it as $.items[?@.price > 10].name',
    });
  }
}

function parseCaptureJson(text: string): JSONValue {
  try {
    return JSON.parse(text) as JSONValue;
  } catch {
    throw new LanyardError('INVALID_INPUT', 'jsonPath: this capture is not JSON.', { remedy: 'Use pattern or lines.' });
  }
}
