export type JsonPath = (string | number)[];

/** Formats a path as JSONPath, such as `$.result.tools[2]["x-y"]`. */
export function formatJsonPath(path: JsonPath): string {
  const formatKey = (key: string | number): string =>
    typeof key === 'string' && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `$${path.map(formatKey).join('')}`;
}

/** Names the JSON type of `value`, for the `actual` of a failure. */
export function describeJsonType(value: unknown): string {
  if (value === undefined) return 'no value';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'number') return Number.isInteger(value) ? 'an integer' : 'a fractional number';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

/** Returns the path and the value that a JSON Pointer denotes in `root`. */
export function resolvePointer(root: unknown, pointer: string): { path: JsonPath; value: unknown } {
  const path: JsonPath = [];
  let value = root;
  for (const token of pointer.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(value) ? Number(key) : key);
    value = (value as Record<string, unknown>)[key];
  }
  return { path, value };
}
