import { secretCharClass } from '../../../text/truncate.ts';

/** The members of a DOM node that are read. The host is compiled without the DOM's types. */
interface PageNode {
  nodeType: number;
  nodeName: string;
  nodeValue: string | null;
  URL?: string;
  localName: string;
  textContent: string;
  getAttributeNames(): string[];
  getAttribute(name: string): string;
}

interface StyleDeclaration extends Iterable<string> {
  getPropertyValue(name: string): string;
}

/**
 * Serializes any `result` as JSON. Returns null if the output exceeds `limit` characters.
 *
 * This function runs in the page, so it must not refer to its enclosing scope. Its inner functions are methods because
 * esbuild's `keepNames` option, which tsx sets, wraps other named functions in a call of a module-level function.
 */
function serializeAsJson(result: unknown, limit: number, partialTokenPattern: RegExp): string | null {
  const { stringify } = JSON;
  const ancestors = new Set<object>();
  let outputLength = 0;
  const serializer = {
    /** Truncates at a token boundary, because the redactor would not recognize a prefix of a secret. */
    truncateText(text: string): string {
      const line = text.slice(0, 2000).replace(/\s+/g, ' ').trim();
      return line.length > 120 || text.length > 2000 ? `${line.slice(0, 120).replace(partialTokenPattern, '')}…` : line;
    },

    formatNode(node: PageNode): string {
      if (node.nodeType !== 1) return `${node.nodeName} ${this.truncateText(node.nodeValue ?? node.URL ?? '')}`;
      const attributes = node
        .getAttributeNames()
        .map((name) => ` ${name}='${this.truncateText(node.getAttribute(name))}'`);
      const text = this.truncateText(node.textContent);
      return `<${node.localName}${attributes.join('')}>${text && `${text}</${node.localName}>`}`;
    },

    countOutput(json: string): string {
      outputLength += json.length + 1;
      return json;
    },

    serializePrimitive(value: unknown): string {
      return this.countOutput(stringify(value));
    },

    joinMembers(members: string[]): string {
      return members.join(ancestors.size === 1 && outputLength > 2000 ? ',\n' : ',');
    },

    serializeMember(readMember: () => unknown): string {
      if (outputLength > limit) throw new RangeError(`The output exceeds the limit of ${limit} characters.`);
      try {
        return this.serializeValue(readMember());
      } catch (error) {
        if (outputLength > limit) throw error;
        return this.serializePrimitive(`[throws ${String(error)}]`);
      }
    },

    serializeArray(items: Iterable<unknown>): string {
      return `[${this.joinMembers(Array.from(items, (item) => this.serializeMember(() => item)))}]`;
    },

    serializeRecord(keys: string[], getValue: (key: string) => unknown): string {
      const members = keys.map((key) => `${this.serializePrimitive(key)}:${this.serializeMember(() => getValue(key))}`);
      return `{${this.joinMembers(members)}}`;
    },

    serializeEntries(entries: Iterable<[unknown, unknown]>): string {
      const map = new Map(entries);
      const keys = [...map.keys()];
      const hasUniqueStringKeys = keys.every((key) => typeof key === 'string') && map.size === [...entries].length;
      return hasUniqueStringKeys ? this.serializeRecord(keys, (key) => map.get(key)) : this.serializeArray(entries);
    },

    serializeObject(value: object): string {
      const typeTag = Object.prototype.toString.call(value).slice(8, -1);
      const properties = value as Record<string | symbol, unknown>;
      if (Array.isArray(value)) return this.serializeArray(value);
      if (typeTag === 'Window' || typeTag === 'Promise') return this.serializePrimitive(`[${typeTag}]`);
      if (typeTag !== 'Object' && properties.nodeType && properties.nodeName)
        return this.serializePrimitive(this.formatNode(value as PageNode));
      if (typeTag === 'RegExp' || typeTag === 'String' || typeTag === 'Error' || value instanceof Error)
        return this.serializePrimitive(String(value as RegExp | Error));
      if (typeof properties.toJSON === 'function') return this.serializeValue(properties.toJSON());
      if (typeTag === 'ArrayBuffer') return this.serializeArray(new Uint8Array(value as ArrayBuffer));
      if (typeTag === 'CSSStyleDeclaration' || typeTag === 'CSSStyleProperties') {
        const style = value as StyleDeclaration;
        return this.serializeRecord([...style], (name) => style.getPropertyValue(name));
      }
      if (/^(Map|Headers|URLSearchParams|FormData)$/.test(typeTag))
        return this.serializeEntries(value as Iterable<[unknown, unknown]>);
      if (properties[Symbol.iterator]) return this.serializeArray(value as Iterable<unknown>);
      const keys = Object.keys(value);
      // Platform objects expose their data through getters on the prototype.
      if (typeTag !== 'Object' && typeTag !== 'Storage')
        for (const key in value)
          if (!Object.hasOwn(value, key) && typeof properties[key] !== 'function') keys.push(key);
      return this.serializeRecord(keys, (key) => properties[key]);
    },

    serializeValue(value: unknown): string {
      if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
        return this.serializePrimitive(value);
      if (typeof value === 'function') return this.serializePrimitive(`[function ${value.name || 'anonymous'}]`);
      if (typeof value === 'bigint') return this.serializePrimitive(`${value}n`);
      if (typeof value !== 'object')
        return this.serializePrimitive(`[${String(value as number | symbol | undefined)}]`);
      if (ancestors.has(value)) return this.serializePrimitive('[circular]');
      if (ancestors.size > 100) return this.serializePrimitive('[too deep]');
      outputLength += 2;
      ancestors.add(value);
      try {
        return this.serializeObject(value);
      } finally {
        ancestors.delete(value);
      }
    },
  };
  try {
    const json = result === undefined ? 'undefined' : serializer.serializeMember(() => result);
    return outputLength > limit ? null : json;
  } catch {
    return null;
  }
}

/** The source of a function `(result, limit)` that calls `serializeAsJson`. */
export const jsonSerializerSource = `(result, limit) => (${serializeAsJson.toString()})(result, limit, /${secretCharClass}+$/)`;
