import { chinese } from './chinese.ts';
import { english } from './english.ts';
import { french } from './french.ts';
import { german } from './german.ts';
import { japanese } from './japanese.ts';
import type { LanguageRules, KeywordPatterns } from './language.ts';
import { spanish } from './spanish.ts';

export type KeywordCategory = keyof KeywordPatterns;

const languages = [english, chinese, german, french, spanish, japanese];
const maxLabelLength = 1000;
const numberSource = String.raw`\d[\d.,]{0,15}`;
const pricePattern = new RegExp(
  String.raw`(?:us|r)?\p{Sc} ?${numberSource}|${numberSource} ?(?:\p{Sc}|(?:usd|eur|euros?|gbp|chf|btc|eth)\b|[元円])`,
  'gu',
);
const conjunctionPattern = new RegExp(['&', ...languages.map(({ conjunction }) => conjunction)].join('|'));
const clausePunctuationPattern = /[,;.!] |[，、；。/]| [-–—] /;

function removeAccents(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC')
    .replaceAll('ß', 'ss');
}

/**
 * Returns a getter for one pattern per category, covering all languages. Patterns are compiled on first use, because
 * compiling all of them would slow activation.
 */
function createPatternCache(
  wrapSource: (keywordSource: string, language: LanguageRules) => string,
  flags = '',
): (category: KeywordCategory) => RegExp {
  const cache: Partial<Record<KeywordCategory, RegExp>> = {};
  const buildPattern = (category: KeywordCategory): RegExp => {
    const sources = languages.map((language) => {
      const [before, after] = language.boundaries;
      return wrapSource(`${before}(?:${language.keywords[category].replace(/\n\s*/g, '|')})${after}`, language);
    });
    return new RegExp(removeAccents(sources.join('|')), flags);
  };
  return (category) => (cache[category] ??= buildPattern(category));
}

const getKeywordPattern = createPatternCache((keywordSource) => keywordSource);
const getCommandPattern = createPatternCache((keywordSource, { commandPrefix }) => commandPrefix + keywordSource);
const getExactPattern = createPatternCache(
  (keywordSource, { fillers }) => `^(?:(?:${fillers}) ?){0,3}${keywordSource}(?: ?(?:${fillers}|¤)){0,3}$`,
);
const getGlobalPattern = createPatternCache((keywordSource) => keywordSource, 'g');

/** A label or sentence with case, accents, character width and punctuation normalized. Each price becomes `¤`. */
export class NormalizedLabel {
  private readonly normalizedText: string;
  private readonly riskRelevantText: string;

  constructor(private readonly text: string) {
    this.normalizedText = removeAccents(text.slice(0, maxLabelLength).toLowerCase())
      .replace(/\p{Cf}/gu, '')
      .replace(pricePattern, ' ¤ ')
      .replace(/&|(?<=\S ?)\+(?= ?\p{L})/gu, ' & ')
      .replace(/[^\p{L}\p{N}¤&🗑]+/gu, ' ')
      .trim()
      // Ant Design inserts a space into a button label of two Han characters.
      .replace(/^(\p{sc=Han}) (\p{sc=Han})$/u, '$1$2');
    this.riskRelevantText = this.normalizedText.replace(getGlobalPattern('harmless'), '_');
  }

  get hasPrice(): boolean {
    return this.normalizedText.includes('¤');
  }

  get isHarmless(): boolean {
    return this.riskRelevantText !== this.normalizedText;
  }

  /** Whether the text has at most 5 words, like a button label. Two Chinese or Japanese characters count as a word. */
  get isShort(): boolean {
    return (this.normalizedText.match(/[\u3040-\u9fff]{1,2}|[^ \u3040-\u9fff]+/g)?.length ?? 0) <= 5;
  }

  /** Splits "Delete and close" into "delete" and "close". Omits `harmless` phrases. */
  splitAtConjunctions(): NormalizedLabel[] {
    // The space lets a leading conjunction match, as in the second part of "Delete, then close".
    return ` ${this.riskRelevantText}`.split(conjunctionPattern).map((clause) => new NormalizedLabel(clause));
  }

  /** Splits "No, delete it" into "No" and "delete it". */
  splitAtPunctuation(): NormalizedLabel[] {
    const clauses = this.text.slice(0, maxLabelLength).split(clausePunctuationPattern);
    return clauses.map((clause) => new NormalizedLabel(clause));
  }

  hasKeyword(category: KeywordCategory): boolean {
    return getKeywordPattern(category).test(this.riskRelevantText);
  }

  /** Whether a keyword of `category` is in command position: true for "Delete file", false for "How to delete". */
  hasCommand(category: KeywordCategory): boolean {
    return getCommandPattern(category).test(this.riskRelevantText);
  }

  isExactly(category: KeywordCategory): boolean {
    return getExactPattern(category).test(this.riskRelevantText);
  }
}
