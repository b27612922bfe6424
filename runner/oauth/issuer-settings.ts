import { mapValues } from 'es-toolkit';
import { parseScopes } from '../mcp/bearer-challenge.js';
import { TestbedError } from '../model/errors.js';
import type { IssuerSettings } from '../model/oauth.js';

/** The `--issuer*` options of a target. */
export interface IssuerOptions {
  issuerScopes: string[];
  issuerClaims: Record<string, string | string[]>;
  issuerTokenType?: IssuerSettings['tokenType'];
  issuerTls: boolean;
}

type EndpointName = 'jwks_uri' | `${'authorization' | 'token' | 'registration' | 'introspection'}_endpoint`;

/** Returns the issuer's endpoints, by their RFC 8414 names. */
export function getIssuerEndpoints(issuerUrl: string): Record<EndpointName, string> {
  const base = issuerUrl.replace(/\/$/, '');
  return {
    jwks_uri: `${base}/jwks`,
    authorization_endpoint: `${base}/authorize`,
    token_endpoint: `${base}/token`,
    registration_endpoint: `${base}/register`,
    introspection_endpoint: `${base}/introspect`,
  };
}

/** A number stays a string, as ids such as `sub` must. A JSON array, object, string or boolean is parsed. */
function parseClaimValue(value: string | string[], name: string): unknown {
  if (typeof value !== 'string' || !/^([[{"]|(true|false)$)/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    throw new TestbedError(`--issuer-claim ${name} starts with ${value[0]}, but is not valid JSON.`);
  }
}

/** Creates the settings of an issuer at `host`, such as `127.0.0.1:0`. An `aud` claim replaces `defaultAudience`. */
export async function createIssuerSettings(
  { issuerScopes, issuerClaims, issuerTokenType, issuerTls }: IssuerOptions,
  host: string,
  defaultAudience: string,
): Promise<IssuerSettings> {
  const url = `${issuerTls ? 'https' : 'http'}://${host}`;
  const claims = mapValues(issuerClaims, parseClaimValue);
  return {
    url,
    audience: String([claims.aud].flat()[0] ?? defaultAudience),
    scopes: parseScopes([...issuerScopes, claims.scp].flat()),
    claims,
    tokenType: issuerTokenType,
    tls: issuerTls ? await (await import('./certificate.js')).createCertificate([new URL(url).hostname]) : undefined,
  };
}

/** Returns the values of `{{issuer}}` and the related placeholders. `caPath` is where the server finds `tls.ca`. */
export function getIssuerPlaceholders(
  issuer: IssuerSettings | undefined,
  caPath: string | undefined,
): Partial<Record<'issuer' | 'jwks' | 'introspection' | 'audience' | 'ca', string>> {
  if (!issuer) return {};
  const { url, audience, tls } = issuer;
  const { jwks_uri: jwks, introspection_endpoint: introspection } = getIssuerEndpoints(url);
  return { issuer: url, jwks, introspection, audience, ca: tls && caPath };
}
