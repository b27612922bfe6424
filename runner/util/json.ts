/** Keywords of JSON Schema whose arrays are sets. A server may list their items in any order. */
const SET_KEYWORDS = ['required', 'enum', 'type'];

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const listSortedEntries = (value: object): [string, unknown][] =>
  Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));

/** Serializes `value` with sorted keys. */
export function toCanonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item) =>
    isObject(item) && !Array.isArray(item) ? Object.fromEntries(listSortedEntries(item)) : item,
  );
}

/** Lists each scalar, empty object and array of scalars in `value` with its path, independently of key order. */
export function flattenJson(value: unknown, path: string[] = []): { path: string[]; json: string }[] {
  if (Array.isArray(value) && SET_KEYWORDS.includes(path.at(-1) ?? '')) {
    return [{ path, json: `[${value.map((item) => toCanonicalJson(item)).sort()}]` }];
  }
  const isLeaf = !isObject(value) || (Array.isArray(value) ? !value.some(isObject) : Object.keys(value).length === 0);
  if (isLeaf) return value === undefined ? [] : [{ path, json: JSON.stringify(value) }];
  const entries = Array.isArray(value) ? Object.entries(value) : listSortedEntries(value);
  return entries.flatMap(([key, item]) => flattenJson(item, [...path, key]));
}
