import { setImmediate } from 'node:timers/promises';
import { LiteralIndex } from './literal-index.ts';
import { findStoredSecrets } from './stored-secrets.ts';
import { redactPatterns } from './redact-patterns.ts';

/** A cookie, a storage entry, the value of a password, one-time code or card field, or a search API key. */
export interface SecretCandidate {
  name: string;
  value: string;
  kind: 'cookie' | 'storage' | 'field' | 'key';
}

/** The limit applies per kind, so that many secrets of one kind cannot evict those of another. */
const maxCharsPerKind = 1_000_000;
const maxCacheSize = 16_000_000;
const computeStorageCost = (value: string) => Math.max(value.length, 500);

const chunkLength = 500_000;
/** A chunk ends after a line or a JSON member, and only where the split does not change the redaction around it. */
const chunkBoundaryPattern = /\n|,(?=\{?"\w{1,40}":)/;
/** Exceeds the length of any multi-line secret. */
const boundaryContextLength = 17_000;

/** Redacts registered secrets by value, and other secrets by their format or field name. */
export class Redactor {
  /** Each set is ordered from least to most recently registered. */
  private readonly secretsByKind = new Map<SecretCandidate['kind'], Set<string>>();
  private literalIndex = new LiteralIndex();
  /**
   * Results of `extractSecretValues`, by value and then by kind and name. A page reports mostly the same candidates
   * after every call.
   */
  private readonly extractionCache = new Map<string, Map<string, string[]>>();
  private extractionCacheSize = 0;

  registerSecrets(candidates: SecretCandidate[]): void {
    const newSecrets: string[] = [];
    for (const candidate of candidates) {
      const values = this.secretsByKind.get(candidate.kind) ?? new Set();
      this.secretsByKind.set(candidate.kind, values);
      for (const secret of this.extractSecretValues(candidate)) {
        if (!values.delete(secret)) newSecrets.push(secret);
        values.add(secret);
      }
    }
    if (!newSecrets.length) return;
    const evictionResults = [...this.secretsByKind.values()].map(evictOldest);
    if (evictionResults.includes(true)) this.rebuildIndex();
    else for (const secret of newSecrets) this.literalIndex.add(secret);
  }

  redact(text: string): string {
    return redactPatterns(this.redactRegistered(text));
  }

  /** Like `redact`, but yields to the event loop between the chunks of a long `text`. */
  async redactInChunks(text: string): Promise<string> {
    const { literalIndex } = this;
    const redactChunk = (chunk: string) => redactPatterns(literalIndex.redact(chunk));
    let redacted = '';
    let copiedOffset = 0;
    for (let searchStart = chunkLength; searchStart < text.length; searchStart += chunkLength) {
      await setImmediate();
      const offset = text.slice(searchStart, searchStart + chunkLength / 2).search(chunkBoundaryPattern);
      if (offset < 0) continue;
      const splitIndex = searchStart + offset + 1;
      const before = text.slice(splitIndex - boundaryContextLength, splitIndex);
      const after = text.slice(splitIndex, splitIndex + boundaryContextLength);
      if (redactChunk(before) + redactChunk(after) !== redactChunk(before + after)) continue;
      redacted += redactChunk(text.slice(copiedOffset, splitIndex));
      copiedOffset = splitIndex;
    }
    return redacted + redactChunk(text.slice(copiedOffset));
  }

  /** Redacts only registered secrets, which suffices for a `text` that has already passed through `redact`. */
  redactRegistered(text: string): string {
    return this.literalIndex.redact(text);
  }

  /** Removes the secrets that came from pages. API keys outlive a lease, so they stay registered. */
  clear(): void {
    for (const kind of this.secretsByKind.keys()) if (kind !== 'key') this.secretsByKind.delete(kind);
    this.clearExtractionCache();
    this.rebuildIndex();
  }

  private extractSecretValues({ kind, name, value }: SecretCandidate): string[] {
    const cacheKey = `${kind} ${name}`;
    let secrets = this.extractionCache.get(value)?.get(cacheKey);
    if (secrets) return secrets;
    secrets =
      kind === 'cookie' || kind === 'storage' ? findStoredSecrets(kind, name, value) : getFieldValueVariants(value);
    if (this.extractionCacheSize > maxCacheSize) this.clearExtractionCache();
    this.extractionCacheSize += computeStorageCost(value) + cacheKey.length;
    this.extractionCache.set(
      value,
      (this.extractionCache.get(value) ?? new Map<string, string[]>()).set(cacheKey, secrets),
    );
    return secrets;
  }

  private clearExtractionCache(): void {
    this.extractionCache.clear();
    this.extractionCacheSize = 0;
  }

  private rebuildIndex(): void {
    this.literalIndex = new LiteralIndex();
    for (const kind of ['storage', 'cookie', 'field', 'key'] as const) {
      for (const secret of this.secretsByKind.get(kind) ?? []) this.literalIndex.add(secret);
    }
  }
}

/** A card number may be typed with separators and sent without them, or vice versa. */
function getFieldValueVariants(value: string): string[] {
  if (value.trim().length < 3 || value.length > 16_384) return [];
  const digits = value.replace(/[ -]/g, '');
  if (!/^\d{13,19}$/.test(digits)) return [value];
  return [value, ...['', ' ', '-'].map((separator) => digits.replace(/\d{4}(?!$)/g, `$&${separator}`))];
}

/**
 * If `values` exceeds `maxCharsPerKind`, evicts down to 75% of it, so that the index is rarely rebuilt. Returns whether
 * it evicted any value.
 */
function evictOldest(values: Set<string>): boolean {
  let size = 0;
  for (const value of values) size += computeStorageCost(value);
  if (size <= maxCharsPerKind) return false;
  for (const value of values) {
    if (size <= maxCharsPerKind * 0.75) break;
    values.delete(value);
    size -= computeStorageCost(value);
  }
  return true;
}
