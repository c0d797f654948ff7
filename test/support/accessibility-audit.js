import axe from 'axe-core';

/** An expression that runs axe-core on the current document, and resolves with one string per violating node. */
export const auditExpression = `${axe.source};
  axe.run().then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => id + ' ' + target + ' ' + failureSummary)))`;
