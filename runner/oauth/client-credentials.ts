import { decodeJwt } from 'jose';
import * as oauth from 'oauth4webapi';
import { createAgent } from '../mcp/agent.js';
import { TargetError } from '../mcp/diagnosis.js';
import { sendFetchRequest } from '../mcp/fetch.js';
import type { RecordingHttpClient } from '../mcp/http-client.js';
import { runWithTimeout } from '../mcp/timeout.js';
import { getErrorMessage } from '../model/errors.js';
import type { ClientCredentials } from '../model/oauth.js';
import type { Secrets } from '../model/secrets.js';
import { truncateAtWord } from '../model/truncate.js';

/** Assumed for a token with neither `expires_in` nor an `exp` claim. */
const DEFAULT_LIFETIME_SECONDS = 120;

export interface AccessToken {
  value: string;
  /** Absent for a token that outlasts the run. */
  lifetimeSeconds?: number;
}

export interface TokenRequestOptions {
  /** PEM text of certificate authorities to trust. */
  ca?: string;
  timeoutSeconds: number;
  secrets: Secrets;
  signal: AbortSignal;
}

function readJwtLifetime(token: string): number | undefined {
  try {
    const { exp, iat = Date.now() / 1000 } = decodeJwt(token);
    return exp && exp - iat;
  } catch {
    return undefined;
  }
}

async function sendTokenRequest(
  http: RecordingHttpClient,
  credentials: ClientCredentials,
  secrets: Secrets,
): Promise<AccessToken> {
  const { tokenUrl, clientId, clientSecret, scopes, resource } = credentials;
  const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const client = { client_id: clientId };
  const parameters = { resource, ...(scopes.length > 0 && { scope: scopes.join(' ') }) };
  const sendRequest = (authentication: oauth.ClientAuth): Promise<Response> =>
    oauth.clientCredentialsGrantRequest(server, client, authentication, parameters, {
      // The option's schema allows plain HTTP only on loopback.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: (url, init) => {
        secrets.add(init.headers.authorization ?? '');
        return sendFetchRequest(http, new Request(url, init));
      },
    });
  // A provider may allow only the method that the client was registered with.
  let response = await sendRequest(oauth.ClientSecretBasic(clientSecret));
  let errorBody = response.ok ? '' : await response.text();
  if ([400, 401].includes(response.status)) {
    const postResponse = await sendRequest(oauth.ClientSecretPost(clientSecret));
    // A 401 for the second method would hide why the first one, which was authenticated, failed.
    if (postResponse.status !== 401) {
      response = postResponse;
      errorBody = response.ok ? '' : await response.text();
    }
  }
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${truncateAtWord(errorBody, 300) || 'no body'}`);
  const { access_token: value, expires_in } = await oauth.processClientCredentialsResponse(server, client, response);
  return { value, lifetimeSeconds: expires_in || readJwtLifetime(value) || DEFAULT_LIFETIME_SECONDS };
}

/** Requests a token. The secret is sent only to `credentials.tokenUrl`, and a redirect from there is an error. */
export async function requestToken(
  credentials: ClientCredentials,
  { ca, timeoutSeconds, secrets, signal }: TokenRequestOptions,
): Promise<AccessToken> {
  const url = new URL(credentials.tokenUrl);
  const endpoint = { url, host: url.host, headers: {}, agent: createAgent(url, url.hostname, ca) };
  try {
    return await runWithTimeout(timeoutSeconds, endpoint, signal, (http) =>
      sendTokenRequest(http, credentials, secrets),
    );
  } catch (error) {
    signal.throwIfAborted();
    throw new TargetError(
      `The token request to ${url.origin}${url.pathname} failed: ${getErrorMessage(error)}`,
      `Check --token-url, --client-id, the client secret, --scope, and that the provider knows the resource ${credentials.resource} (--resource).`,
    );
  } finally {
    endpoint.agent.destroy();
  }
}
