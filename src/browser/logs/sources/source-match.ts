import type { ExecutedScript } from '../../../protocol/messages/scripts.ts';
import type { MappedToken, OriginalPosition } from './trace-job.ts';

const identifierPattern = /^[\p{ID_Start}$_][\p{ID_Continue}$]*/u;
/** Captures a string literal up to the first character that a compiler may escape or unescape. */
const stringLiteralPattern = /^["'`]([^"'`\\$\P{ASCII}]*)/u;
const importPattern = /\b(?:import|require)\b|\bfrom\s*["']/;

function splitLines(text: string): string[] {
  // `trimEnd` removes the carriage return of a CRLF checkout.
  return text
    .replace(/^\ufeff/, '')
    .trimEnd()
    .split('\n')
    .map((line) => line.trimEnd());
}

/**
 * For a JavaScript file, Vite's development server embeds the text after it has rewritten the imports. It keeps the line
 * numbers: it prepends its own code to line 1, and pads a multi-line import with empty lines.
 */
function matchesSourceText(fileLines: string[], sourceText: string, errorLine: number): boolean {
  const sourceLines = splitLines(sourceText);
  if (sourceLines.length !== fileLines.length) return false;
  let isInImport = false;
  return sourceLines.every((sourceLine, index) => {
    const fileLine = fileLines[index]!;
    isInImport = importPattern.test(sourceLine) || (isInImport && /^;?$/.test(sourceLine));
    if (sourceLine === fileLine) return true;
    return isInImport && (index + 1 !== errorLine || (fileLine !== '' && sourceLine.endsWith(fileLine)));
  });
}

/** `unknown`: the compiler may have transformed the token. */
function compareToken(fileLines: string[], token: MappedToken, errorLine: number): 'equal' | 'different' | 'unknown' {
  const fileLine = fileLines[token.line - 1];
  const offset = token.column - 1;
  // Compilers also map the end of the file.
  if (fileLine === undefined) return offset === 0 && !token.name ? 'unknown' : 'different';
  if (offset > fileLine.length) return 'different';
  const fileText = fileLine.slice(offset);

  const fileString = stringLiteralPattern.exec(fileText)?.[1];
  const generatedString = stringLiteralPattern.exec(token.generatedText)?.[1];
  if (fileString !== undefined && generatedString !== undefined) {
    if (fileString === generatedString) return 'equal';
    // Minifiers concatenate adjacent literals, and `generatedText` is truncated.
    const isPrefix = generatedString.startsWith(fileString) || fileString.startsWith(generatedString);
    return isPrefix || importPattern.test(fileLine) ? 'unknown' : 'different';
  }

  const fileIdentifier = identifierPattern.exec(fileText)?.[0];
  if (!fileIdentifier) return 'unknown';
  if (fileIdentifier === (token.name ?? identifierPattern.exec(token.generatedText)?.[0])) return 'equal';
  const isInsideIdentifier = /[\w$]/.test(fileLine[offset - 1] ?? '');
  // Compilers record the names of identifiers that they inject, too. These must not disqualify the rest of the file.
  const isRenamed = !!token.name && token.line === errorLine;
  return isRenamed || isInsideIdentifier ? 'different' : 'unknown';
}

/** No mapping may contradict the file, and at least one on `errorLine` must confirm it. */
function matchesMappedTokens(fileLines: string[], tokens: MappedToken[], errorLine: number): boolean {
  const isContradicted = tokens.some((token) => compareToken(fileLines, token, errorLine) === 'different');
  const isConfirmed = tokens.some(
    (token) => token.line === errorLine && compareToken(fileLines, token, errorLine) === 'equal',
  );
  return isConfirmed && !isContradicted;
}

/** Whether `fileText` is the source from which `original` was compiled. */
export function matchesOriginal(fileText: string, { content, line }: OriginalPosition): boolean {
  const fileLines = splitLines(fileText);
  return typeof content === 'string'
    ? matchesSourceText(fileLines, content, line)
    : matchesMappedTokens(fileLines, content, line);
}

/** Whether `fileText` contains the code of a script without a map, on the lines at which it was executed. */
export function matchesScript(fileText: string, { text, startLine }: ExecutedScript): boolean {
  const scriptLines = splitLines(text);
  const fileLines = splitLines(fileText).slice(startLine, startLine + scriptLines.length);
  return fileLines.join('\n').includes(scriptLines.join('\n'));
}
