/** The parameters of a `WWW-Authenticate: Bearer` challenge, by their lowercase names. */
export type BearerChallenge = Partial<Record<string, string>>;

/** Matches a parameter, or else a scheme (RFC 9110, section 11.6.1). */
const CHALLENGE_ITEM = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Parses the Bearer challenge of a `WWW-Authenticate` header, which may also have challenges of other schemes. */
export function parseBearerChallenge(header: string | undefined): BearerChallenge | undefined {
  let challenge: BearerChallenge | undefined;
  let isBearer = false;
  for (const [, name = '', quotedValue, tokenValue] of (header ?? '').matchAll(CHALLENGE_ITEM)) {
    const value = quotedValue?.replace(/\\(.)/g, '$1') ?? tokenValue;
    if (value === undefined) {
      isBearer = name.toLowerCase() === 'bearer';
      if (isBearer) challenge ??= {};
    } else if (isBearer && challenge) challenge[name.toLowerCase()] ??= value;
  }
  return challenge;
}

/** Splits a `scope` parameter. Also accepts a `scopes_supported` array, and returns no scope for any other value. */
export function parseScopes(value: unknown): string[] {
  return [value].flat().flatMap((item) => (typeof item === 'string' ? item.split(/\s+/).filter(Boolean) : []));
}
