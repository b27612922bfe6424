import type * as z from 'zod';
import type { OptionDefinition } from './option-definition.js';

/** Settings by key, before validation. */
export type Settings = Record<string, unknown>;

export function isRecord(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Splits `Name: value` or `NAME=value`. `NAME` alone refers to that variable in the current environment. */
export function splitPair({ content }: OptionDefinition, text: string): [string, string] | undefined {
  if (content === 'headers') {
    // An invalid name is not returned: errors print names, and this text may be the secret itself.
    const [, name, value = ''] = /^\s*([\w-]+)\s*:(.*)$/s.exec(text) ?? [];
    return name ? [name, value.trim()] : undefined;
  }
  const [name = '', value = `\${${name}}`] = text.split(/=(.*)/s, 2);
  return [name, value];
}

function coerceScalar({ type }: z.ZodType, value: unknown): unknown {
  // A variable reference is coerced after expansion.
  if (typeof value !== 'string' || value.includes('${')) return value;
  const word = value.trim().toLowerCase();
  if (type === 'number' && /^[-+]?\d*\.?\d+$/.test(word)) return Number(word);
  if ((type === 'boolean' || type === 'union') && /^(true|yes|on|false|no|off)$/.test(word)) {
    return /^(true|yes|on)$/.test(word);
  }
  return type === 'enum' ? word : value;
}

/** Converts the text of a flag or YAML node to the option's type. A value that does not fit is left for validation. */
export function coerceValue(definition: OptionDefinition | undefined, value: unknown): unknown {
  if (!definition) return value;
  const { schema } = definition;
  if (schema.type !== 'array' && schema.type !== 'record') return coerceScalar(schema, value);
  const items = typeof value === 'string' ? [value] : value;
  if (!Array.isArray(items) || !items.every((item) => typeof item === 'string')) return value;
  if (schema.type === 'record') {
    const pairs = items.map((item) => splitPair(definition, item));
    return pairs.every((pair) => pair !== undefined) ? Object.fromEntries(pairs) : value;
  }
  const { element } = schema as z.ZodArray<z.ZodType>;
  // Enum values contain no comma, so one string may list several.
  const values = element.type === 'enum' ? items.flatMap((item) => item.split(',')) : items;
  return values.map((item) => coerceScalar(element, item));
}
