import type { LocatorDescriptor } from '../../protocol/messages/page-inspection.ts';
import { escapeRegex } from '../../text/regex.ts';
import type { LocatorPath } from './recording-store.ts';

export type RedactFunction = (text: string) => string;

/** Returns `text` as a single-quoted JavaScript string literal, with all terminating characters escaped. */
export function toStringLiteral(text: string): string {
  const escaped = JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|['\u2028\u2029]/g, (token) => {
      if (token === '\\"') return '"';
      if (token === "'") return "\\'";
      return token.length > 1 ? token : `\\u${token.charCodeAt(0).toString(16)}`;
    });
  return `'${escaped}'`;
}

/** Escapes `text` for use inside a regular expression literal. */
export function escapeRegexLiteral(text: string): string {
  return escapeRegex(text).replaceAll('/', '\\/').replace(/\s/g, '\\s');
}

/** Formats the truthy entries of `values` as an object literal. Returns the empty string if there are none. */
export function formatOptionsArgument(values: Record<string, string | number | false | undefined>): string {
  const definedOptions = Object.entries(values).flatMap(([key, value]) => (value ? `${key}: ${value}` : []));
  return definedOptions.length ? `{ ${definedOptions.join(', ')} }` : '';
}

/** Builds source code for strings and locators, and replaces secrets with environment variable lookups. */
export class ExpressionBuilder {
  /** The name of the environment variable for each secret value. */
  readonly variableNamesBySecret = new Map<string, string>();
  needsOpenShadowRoots = false;

  constructor(private readonly redact: RedactFunction) {}

  hasSecret(text: string): boolean {
    return (
      this.redact(text) !== text ||
      [...this.variableNamesBySecret.keys()].some((secretValue) => secretValue.length > 3 && text.includes(secretValue))
    );
  }

  buildStringExpression(text: string, nameHint = 'secret', isSecret = false): string {
    if (!text || !(isSecret || this.hasSecret(text))) return toStringLiteral(text);
    const nameTokens = this.hasSecret(nameHint) ? null : nameHint.toUpperCase().match(/[A-Z]+/g);
    const baseName = `TEST_${nameTokens?.slice(0, 3).join('_') ?? 'SECRET'}`;
    const isNameInUse = [...this.variableNamesBySecret.values()].includes(baseName);
    const name =
      this.variableNamesBySecret.get(text) ??
      (isNameInUse ? `${baseName}_${this.variableNamesBySecret.size + 1}` : baseName);
    this.variableNamesBySecret.set(text, name);
    return `secret('${name}')`;
  }

  /** Returns the expression for the frame at `frames`, or `pageVariable` if `frames` is empty. */
  buildFrameExpression(pageVariable: string, frames: LocatorPath): string {
    return pageVariable + frames.map((frame) => `${this.buildLocatorSegment(frame)}.contentFrame()`).join('');
  }

  buildLocatorExpression(pageVariable: string, path: LocatorPath): string {
    return (
      this.buildFrameExpression(pageVariable, path.slice(0, -1)) +
      this.buildLocatorSegment(path.at(-1) as LocatorDescriptor)
    );
  }

  private buildLocatorSegment({ by, within, nth, isInClosedRoot }: LocatorDescriptor): string {
    this.needsOpenShadowRoots ||= !!isInClosedRoot;
    const containerFilter = within
      ? `.locator(${toStringLiteral(within.selector)}, { hasText: ${this.buildStringExpression(within.text)} })`
      : '';
    const query = `${containerFilter}.${this.buildQueryCall(by)}`;
    if (nth === undefined) return query;
    return nth ? `${query}.nth(${nth})` : `${query}.first()`;
  }

  private buildQueryCall(by: LocatorDescriptor['by']): string {
    if ('role' in by)
      return `getByRole(${toStringLiteral(by.role)}, { name: ${this.buildStringExpression(by.name)}, exact: true })`;
    if ('label' in by) return `getByLabel(${this.buildStringExpression(by.label)}, { exact: true })`;
    if ('text' in by) return `getByText(${this.buildStringExpression(by.text)}, { exact: true })`;
    return 'testId' in by
      ? `getByTestId(${this.buildStringExpression(by.testId)})`
      : `locator(${this.buildStringExpression(by.css)})`;
  }
}
