/** What the runner offers to the helpers while a contract runs. */
export interface Host {
  recordCheck(passed: boolean, label: string, actual: unknown): void;
  /** Whether the server sent this error. The SDK raises errors of the same class by itself. */
  isServerError(error: unknown): boolean;
}

/** A registered symbol, so that every copy of this package that a contract may import finds the same host. */
const HOST = Symbol.for('mcp-testbed.contract');
const globalSlots = globalThis as { [HOST]?: Host };

export function setHost(host: Host): void {
  globalSlots[HOST] = host;
}

export function getHost(): Host {
  const host = globalSlots[HOST];
  if (!host) throw new Error('This works only in a contract that is being run: mcp-testbed contract FILE --url URL');
  return host;
}
