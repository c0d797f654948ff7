import { type AnyNode, parse, type Program } from 'acorn';
import { LanyardError, getErrorMessage } from '../../../protocol/rpc/errors.ts';

/** The name of the function that each loop iteration calls. It throws after the script's deadline. */
export const deadlineCheckName = 'lanyardCheckTime';
/**
 * The name of the function that wraps each awaited value. It throws if the value settles after the script's deadline.
 */
export const timedAwaitName = 'lanyardTimedAwait';

type SourceInsertion = [offset: number, text: string];

function parseProgram(source: string): Program {
  return parse(source, { ecmaVersion: 'latest', allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true });
}

/** Tries `code` in parentheses first, because `{a: 1}` and `function () {}` parse as expressions only there. */
function parseExpressionOrStatements(code: string): { source: string; program: Program } {
  const source = `(${code.replace(/;$/, '')}\n)`;
  try {
    return { source, program: parseProgram(source) };
  } catch {
    try {
      return { source: code, program: parseProgram(code) };
    } catch (error) {
      throw new LanyardError(
        'SCRIPT_ERROR',
        `The code is not valid JavaScript, so nothing ran: ${getErrorMessage(error)}.`,
        { cause: error },
      );
    }
  }
}

/**
 * Returns the insertions that make the last expression the return value, as in a console. If that is a function
 * expression or declaration, it is called with `element`.
 */
function computeReturnInsertions(node: AnyNode | null | undefined, source: string): SourceInsertion[] {
  switch (node?.type) {
    case 'ExpressionStatement': {
      const end = source[node.end - 1] === ';' ? node.end - 1 : node.end;
      const callSuffix = node.expression.type.endsWith('FunctionExpression') ? '(element)' : '';
      return [
        [node.start, '{return ('],
        [end, `)${callSuffix}`],
        [node.end, '}'],
      ];
    }
    case 'Program':
    case 'BlockStatement': {
      const statements = node.body.filter(({ type }) => type !== 'EmptyStatement');
      const lastStatement = statements.findLast(({ type }) => type !== 'FunctionDeclaration') ?? statements.at(-1);
      return lastStatement?.type === 'FunctionDeclaration'
        ? [[lastStatement.end, `;return ${lastStatement.id.name}(element);`]]
        : computeReturnInsertions(lastStatement, source);
    }
    case 'IfStatement':
      return [node.consequent, node.alternate].flatMap((branch) => computeReturnInsertions(branch, source));
    case 'TryStatement':
      return [node.block, node.handler?.body].flatMap((branch) => computeReturnInsertions(branch, source));
    default:
      return [];
  }
}

/** Chrome does not let an extension terminate a running script, so every loop and `await` checks the deadline. */
function computeDeadlineInsertions(node: unknown): SourceInsertion[] {
  if (!node || typeof node !== 'object') return [];
  const childInsertions = Object.values(node).flatMap(computeDeadlineInsertions);
  const { type = '', body, start = 0, end = 0 } = node as Partial<AnyNode> & { body: AnyNode };
  if (type === 'AwaitExpression')
    return [[start + 'await'.length, ` ${timedAwaitName}(`], ...childInsertions, [end, ')']];
  if (!/^(While|DoWhile|For|ForOf)Statement$/.test(type)) return childInsertions;
  return [[body.start, `{${deadlineCheckName}();`], ...childInsertions, [body.end, '}']];
}

/** Converts `rawCode` (an expression, statements or a function) to an async function body, preserving line numbers. */
export function buildFunctionBody(rawCode: string): string {
  const code = rawCode
    .trim()
    .replace(/^```(?:\w*\r?\n)?([^]*)```$/, '$1')
    .trim();
  const { source, program } = parseExpressionOrStatements(code);
  const insertions = [...computeDeadlineInsertions(program), ...computeReturnInsertions(program, source)].sort(
    ([a], [b]) => a - b,
  );
  const segments = insertions.map(
    ([offset, text], index) => source.slice(insertions[index - 1]?.[0] ?? 0, offset) + text,
  );
  return segments.join('') + source.slice(insertions.at(-1)?.[0] ?? 0);
}
