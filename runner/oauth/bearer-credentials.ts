import { union } from 'es-toolkit';
import { parseBearerChallenge, parseScopes } from '../mcp/bearer-challenge.js';
import { findHeader } from '../mcp/headers.js';
import type { HandshakeResult } from '../mcp/health-check.js';
import type { Endpoint, RecordingHttpClient } from '../mcp/http-client.js';
import { sendHttpRequest } from '../mcp/http-response.js';
import { LIST_KINDS } from '../mcp/listing.js';
import { fetchResourceMetadata, getAdvertisedScopes } from '../mcp/resource-metadata.js';
import { buildHandshakeRequest, McpClient, type RpcResponse } from '../mcp/session.js';
import { runWithTimeout } from '../mcp/timeout.js';
import type { ClientCredentials, Issuer } from '../model/oauth.js';
import { isRevision, STATELESS_SINCE } from '../model/revision.js';
import type { AccessToken, TokenRequestOptions } from './client-credentials.js';

/** Below `setTimeout`'s limit, and longer than any run. */
const MAX_DELAY_MS = 86_400_000;
const RETRY_DELAY_MS = 1000;
/** A server may name one missing scope in each challenge. */
const MAX_SCOPE_UPDATES = 5;

export interface CredentialsOptions extends TokenRequestOptions {
  /** The endpoint's headers. `Authorization` is replaced in this object, so every copy of the endpoint stays valid. */
  headers: Record<string, string>;
  publicUrl?: string;
  /** Called if the token expires before it can be refreshed. */
  onExpired(error: unknown): void;
}

const isRejection = (response: RpcResponse | undefined): boolean =>
  response?.status === 401 || response?.status === 403;

async function fetchAdvertisedScopes(http: RecordingHttpClient, publicUrl: string | undefined): Promise<string[]> {
  const request = buildHandshakeRequest('2025-11-25');
  const headers = { Authorization: null, Host: http.endpoint.host };
  const response = await sendHttpRequest(http, { ...request, headers: { ...request.headers, ...headers } });
  response.close();
  return getAdvertisedScopes(
    await fetchResourceMetadata(http, response.headers['www-authenticate'], headers, publicUrl),
  );
}

/** A server may accept the handshake, and demand a scope only for a later request. Returns that 401 or 403. */
async function findListRejection(http: RecordingHttpClient, handshake: RpcResponse): Promise<RpcResponse | undefined> {
  const version = String(handshake.result?.protocolVersion);
  const client = await McpClient.open(http, isRevision(version) ? version : STATELESS_SINCE);
  for (const { capability, method } of LIST_KINDS) {
    const response = capability in client.capabilities ? await client.sendRequest(method) : undefined;
    if (isRejection(response)) return response;
  }
  return undefined;
}

/** Keeps a valid bearer token in an endpoint's headers, from the test issuer or from a real identity provider. */
export class BearerCredentials {
  #scopes: string[];
  #remainingUpdates: number;
  #refreshTimer: NodeJS.Timeout | undefined;
  readonly #closing = new AbortController();

  constructor(
    private readonly source: Issuer | ClientCredentials,
    private readonly options: CredentialsOptions,
  ) {
    this.#scopes = source.scopes;
    const configuredScopes = 'createToken' in source ? source.settings.scopes : source.scopes;
    this.#remainingUpdates = configuredScopes?.length ? 0 : MAX_SCOPE_UPDATES;
  }

  get rejectionFix(): string {
    if (!('createToken' in this.source)) {
      return `Check --scope, and that the server trusts this provider and the resource ${this.source.resource} (--resource).`;
    }
    const { tls, audience } = this.source.settings;
    const placeholders = `{{issuer}}, {{jwks}} or {{introspection}}, ${tls ? '{{ca}} ' : ''}and {{audience}} (${audience})`;
    return `Configure the server with ${placeholders}. For what else it requires of a token, pass --issuer-scope, --issuer-claim or --issuer-token-type.`;
  }

  /** Gets a token, and schedules its refresh at half of its lifetime. */
  async updateToken(): Promise<void> {
    const { headers, secrets } = this.options;
    const requestTime = Date.now();
    const { value, lifetimeSeconds } = await this.#getToken();
    secrets.add(value);
    for (const name of Object.keys(headers)) if (/^authorization$/i.test(name)) delete headers[name];
    headers.Authorization = `Bearer ${value}`;
    if (lifetimeSeconds === undefined) return;
    // An `exp` claim is rounded down to a whole second.
    const lifetimeMs = Math.max(lifetimeSeconds - 1, 0.5) * 1000;
    this.#scheduleRefresh(requestTime + lifetimeMs / 2 - Date.now(), requestTime + lifetimeMs);
  }

  /**
   * Unless the user gave scopes, adds those that the server advertises after it has responded to a handshake. A real
   * provider is asked for more only if the server rejected the token. Returns whether the token changed.
   */
  async updateScopes(endpoint: Endpoint, { isMcp, response }: HandshakeResult): Promise<boolean> {
    if (this.#remainingUpdates === 0 || !response || !(isMcp || isRejection(response))) return false;
    const { timeoutSeconds, signal, publicUrl } = this.options;
    // Discovery and the checks report what makes these requests fail.
    const tryRequests = <Value>(work: (http: RecordingHttpClient) => Promise<Value>): Promise<Value | undefined> =>
      runWithTimeout(timeoutSeconds, endpoint, signal, work).catch(() => undefined);
    const rejection = isMcp ? await tryRequests((http) => findListRejection(http, response)) : response;
    const challenge = parseBearerChallenge(findHeader(rejection?.exchange.response?.headers, 'www-authenticate'));
    const challengedScopes = parseScopes(challenge?.scope);
    const needsMetadata = 'createToken' in this.source || (rejection && challengedScopes.length === 0);
    const advertisedScopes =
      (needsMetadata && (await tryRequests((http) => fetchAdvertisedScopes(http, publicUrl)))) || [];
    const scopes = union(this.#scopes, [...advertisedScopes, ...challengedScopes]);
    if (scopes.length === this.#scopes.length) return false;
    this.#remainingUpdates--;
    this.#scopes = scopes;
    await this.updateToken();
    return true;
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#refreshTimer);
  }

  async #getToken(): Promise<AccessToken> {
    const { source, options } = this;
    if ('createToken' in source) {
      source.scopes = this.#scopes;
      return { value: await source.createToken() };
    }
    const { requestToken } = await import('./client-credentials.js');
    const signal = AbortSignal.any([options.signal, this.#closing.signal]);
    return requestToken({ ...source, scopes: this.#scopes }, { ...options, signal });
  }

  /** A failed refresh is retried until `expiryTime`. After that the server's 401s would say nothing about it. */
  #scheduleRefresh(delayMs: number, expiryTime: number): void {
    clearTimeout(this.#refreshTimer);
    if (this.#closing.signal.aborted) return;
    const refreshToken = (): Promise<void> =>
      this.updateToken().catch((error) => {
        if (Date.now() + RETRY_DELAY_MS < expiryTime) this.#scheduleRefresh(RETRY_DELAY_MS, expiryTime);
        else if (!this.#closing.signal.aborted) this.options.onExpired(error);
      });
    this.#refreshTimer = setTimeout(refreshToken, Math.min(delayMs, MAX_DELAY_MS)).unref();
  }
}
