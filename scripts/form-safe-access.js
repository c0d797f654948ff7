// An esbuild plugin for the page script. It compiles `element.member` to `asSafeNode(element).member` wherever the type
// checker reports an element, so that a form's fields cannot shadow the member. See page/dom/safe-node.ts.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NodeFlags, SyntaxKind } from 'typescript/ast';
import { API, SymbolFlags } from 'typescript/sync';

const safeNodePath = fileURLToPath(new URL('../chrome-extension/page/dom/safe-node.ts', import.meta.url));

/** Removes parentheses and type assertions, which may hide that `expression` is an element. */
function unwrapExpression(expression) {
  const isWrapper = [SyntaxKind.ParenthesizedExpression, SyntaxKind.AsExpression].includes(expression.kind);
  return isWrapper ? unwrapExpression(expression.expression) : expression;
}

/** Returns the expression whose members `node` accesses, or undefined if there is none. */
function findReceiver(node) {
  switch (node.kind) {
    case SyntaxKind.PropertyAccessExpression:
    case SyntaxKind.ElementAccessExpression:
      return node.expression;
    case SyntaxKind.BinaryExpression:
      return node.operatorToken.kind === SyntaxKind.InKeyword ? node.right : undefined;
    case SyntaxKind.ObjectBindingPattern:
      return node.parent.kind === SyntaxKind.VariableDeclaration ? node.parent.initializer : undefined;
    default:
      return undefined;
  }
}

/** Returns each node of `sourceFile` that accesses members, with the nodes whose types decide whether to rewrite it. */
function findMemberAccesses(sourceFile) {
  const accesses = [];
  const visitNode = (node) => {
    const receiver = findReceiver(node);
    if (receiver) accesses.push({ node, receiver, typedNodes: [receiver, unwrapExpression(receiver)] });
    else if (node.kind === SyntaxKind.ObjectBindingPattern) accesses.push({ node, typedNodes: [node] });
    node.forEachChild(visitNode);
  };
  visitNode(sourceFile);
  return accesses;
}

/** Returns predicates on `nodes`. The requests are batched, because each call of `checker` is an IPC round trip. */
function createTypePredicates(api, checker, nodes) {
  const formType = checker.getDeclaredTypeOfSymbol(checker.resolveName('HTMLFormElement', SymbolFlags.Type));
  function* classifyType(declaredType) {
    const constraint = yield* checker.getBaseConstraintOfType.gen(declaredType);
    const type = yield* checker.getNonNullableType.gen(constraint ?? declaredType);
    if (!(yield* checker.getPropertyOfType.gen(type, 'dispatchEvent'))) return {};
    const canBeForm = yield* checker.isTypeAssignableTo.gen(formType, type);
    // Any element type counts, because an earlier type assertion may have been applied to a form.
    return { canBeForm, canBeElement: canBeForm || !!(yield* checker.getPropertyOfType.gen(type, 'getAttribute')) };
  }
  const types = checker.getTypeAtLocation(nodes);
  const uniqueTypes = [...new Set(types)];
  const results = api.batch(...uniqueTypes.map(classifyType));
  const resultsByNode = new Map(nodes.map((node, index) => [node, results[uniqueTypes.indexOf(types[index])]]));
  return {
    canBeForm: (node) => resultsByNode.get(node).canBeForm,
    canBeElement: (node) => resultsByNode.get(node).canBeElement,
  };
}

/** Returns the text of `sourceFile` with the calls of `asSafeNode`. Line numbers are unchanged. */
function rewriteSourceFile(sourceFile, accesses, { canBeForm, canBeElement }) {
  const insertions = [];
  for (const { node, receiver, typedNodes } of accesses) {
    if (!receiver && canBeForm(node))
      throw new Error(
        `${sourceFile.fileName}: the pattern ${node.getText()} may destructure a form. Use a member access or a variable declaration with an initializer.`,
      );
    if (!receiver || !typedNodes.some(canBeElement)) continue;
    insertions.push([receiver.getStart(), 'asSafeNode('], [receiver.end, ')']);
    // The call ends an optional chain, so `a?.b.c` must become `asSafeNode(a?.b)?.c`.
    if (node.flags & NodeFlags.OptionalChain && !node.questionDotToken)
      insertions.push(node.name ? [node.name.pos - 1, '?'] : [node.argumentExpression.pos - 1, '?.']);
  }
  return insertions
    .sort(([firstOffset], [secondOffset]) => firstOffset - secondOffset)
    .reduceRight(
      (text, [offset, insertion]) => text.slice(0, offset) + insertion + text.slice(offset),
      sourceFile.text,
    );
}

/** Returns the rewritten text of each root file of the TypeScript project `configPath`, by absolute path. */
function rewriteProject(configPath) {
  const api = new API();
  try {
    const snapshot = api.createSnapshot({ openProjects: [configPath] });
    const { program, checker, parsedCommandLine } = snapshot.getProjects()[0];
    const sourceFiles = api.batch(...parsedCommandLine.fileNames.map((path) => program.getSourceFile.gen(path)));
    const accessesByFile = sourceFiles.map(findMemberAccesses);
    const nodes = new Set(accessesByFile.flat().flatMap(({ typedNodes }) => typedNodes));
    const predicates = createTypePredicates(api, checker, [...nodes]);
    return new Map(
      sourceFiles.map((file, index) => [
        resolve(file.fileName),
        rewriteSourceFile(file, accessesByFile[index], predicates),
      ]),
    );
  } finally {
    api.close();
  }
}

export function createFormSafeAccessPlugin(configPath) {
  return {
    name: 'form-safe-access',
    setup(build) {
      let contentsByPath;
      build.initialOptions.inject = [safeNodePath];
      build.onStart(() => {
        contentsByPath = undefined;
      });
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        contentsByPath ??= rewriteProject(resolve(configPath));
        return contentsByPath.has(path) ? { contents: contentsByPath.get(path), loader: 'ts' } : undefined;
      });
    },
  };
}
