const PREFIX = 'mcp-testbed-unknown-';

/** A name that no server has. */
export function createUnknownName(): string {
  return PREFIX + crypto.randomUUID().slice(0, 8);
}

export function createUnknownUri(): string {
  return `${createUnknownName()}://resource`;
}

/** Whether `text` is from `createUnknownName` or `createUnknownUri`. */
export function isUnknownName(text: string): boolean {
  return text.startsWith(PREFIX);
}
