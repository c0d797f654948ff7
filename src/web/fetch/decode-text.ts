import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import { decodeBuffer } from 'encoding-sniffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';

export interface DecodedText {
  text: string;
  /** Set when the bytes are not UTF-8 and nothing declares their encoding. */
  guessedEncoding?: string;
}

const bomByteCount = 3;
const defaultLegacyEncoding = 'windows-1252';
/** chardet's confidence for any encoding in which the bytes are merely valid. */
const baselineConfidence = 10;
/** On Western European text, chardet often ranks another Latin code page first, with up to this confidence. */
const latinBaselineConfidence = { shortFile: 40, longFile: 25 };
const shortFileByteCount = 2048;
const latinEncodingPattern = /^(?:ISO-8859-[129]|windows-125[02478])$/;

/** Decodes `buffer` by its BOM, else by `charset`, else by a declaration in its markup, else by chardet's guess. */
export function decodeText(buffer: Buffer, { charset, isHtml }: { charset?: string; isHtml: boolean }): DecodedText {
  const maxBytes = isHtml ? undefined : computePrologLength(buffer);
  const sniffer = new Sniffer({ transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8', maxBytes });
  sniffer.write(buffer);
  const isDeclared = sniffer.resultType !== ResultType.DEFAULT;
  // A NUL byte marks binary data, which the caller rejects. chardet would report some of it as UTF-16.
  const guessedEncoding = isDeclared || isUtf8(buffer) || buffer.includes(0) ? undefined : guessEncoding(buffer);
  const text = decodeWithEncoding(buffer, guessedEncoding ?? sniffer.encoding);
  return { text, guessedEncoding };
}

function decodeWithEncoding(buffer: Buffer, encoding: string): string {
  return decodeBuffer(buffer, { userEncoding: encoding, maxBytes: 0 });
}

/** Outside HTML only a BOM or an XML declaration declares the encoding: a `<meta>` tag after them is data. */
function computePrologLength(buffer: Buffer): number {
  return /^<\?xml[^>]*>/.exec(buffer.toString('latin1', 0, 1024))?.[0].length ?? bomByteCount;
}

function guessEncoding(buffer: Buffer): string {
  const matches = analyse(buffer);
  // chardet gives UTF-8 with a few invalid bytes a low confidence, although no other encoding resembles it.
  if (matches.some(({ name, confidence }) => name === 'UTF-8' && confidence > baselineConfidence)) return 'UTF-8';
  // chardet tolerates invalid sequences, so it can rank GB18030 first for Cyrillic text.
  const bestMatch = matches.find(({ name }) => !decodeWithEncoding(buffer, name).includes('\ufffd'));
  if (!bestMatch) return defaultLegacyEncoding;
  const latinThreshold = latinBaselineConfidence[buffer.length < shortFileByteCount ? 'shortFile' : 'longFile'];
  const threshold = latinEncodingPattern.test(bestMatch.name) ? latinThreshold : baselineConfidence;
  return bestMatch.confidence > threshold ? bestMatch.name : defaultLegacyEncoding;
}
