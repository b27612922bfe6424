export function pairHeaders(rawHeaders: string[]): [string, string][] {
  return rawHeaders.flatMap((name, index) => (index % 2 ? [] : [[name, rawHeaders[index + 1] ?? '']]));
}

/** Looks up a header by its case-insensitive `name`, in a list or in a record. */
export function findHeader<Value>(
  headers: [string, Value][] | Record<string, Value> | undefined,
  name: string,
): Value | undefined {
  const entries = Array.isArray(headers) ? headers : Object.entries(headers ?? {});
  return entries.find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}
