import { getErrorMessage, TestbedError } from '../model/errors.js';
import { TIMEOUTS } from '../model/timeouts.js';
import { parseBearerChallenge } from './bearer-challenge.js';
import { findHeader } from './headers.js';
import { checkHandshake, type HandshakeResult } from './health-check.js';
import type { Endpoint } from './http-client.js';
import { sendHttpRequest } from './http-response.js';
import { UnexpectedResponseError } from './session.js';
import { runWithTimeout, TimeoutError } from './timeout.js';

/** An error that prevents testing a target. `fix` is the usual remedy. */
export class TargetError extends TestbedError {
  constructor(
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

const COMMON_PATHS = ['/mcp', '/mcp/', '/'];
const SEARCH_TIMEOUT_SECONDS = TIMEOUTS.pathSearchMs / 1000;

export function isTlsError(error: NodeJS.ErrnoException | undefined): boolean {
  return /CERT|SSL|TLS|EPROTO$|UNABLE_TO_VERIFY/.test(error?.code ?? '');
}

/** Describes a failed handshake, as a clause. */
export function describeHandshakeResult({ response, error }: HandshakeResult): string {
  if (response) return new UnexpectedResponseError('initialize', response).message;
  if (error instanceof TimeoutError) return `it accepts connections, but sent ${error.message}`;
  if (error?.code === 'ECONNREFUSED') return 'the connection was refused, so nothing listens there';
  if (error?.code === 'ENOTFOUND' || error?.code === 'EAI_AGAIN') return 'its host name does not resolve';
  if (error?.code === 'ECONNRESET') return 'it resets the connection';
  return getErrorMessage(error).trim();
}

function isLegacySseEndpoint(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<boolean> {
  return runWithTimeout(SEARCH_TIMEOUT_SECONDS, endpoint, signal, async (httpClient) => {
    const response = await sendHttpRequest(httpClient, {
      method: 'GET',
      path,
      headers: { Accept: 'text/event-stream' },
    });
    let text = '';
    for await (const chunk of response.isStream ? response.readChunks() : []) {
      text += chunk;
      if (/^data:/m.test(text)) return /^event: ?endpoint/m.test(text);
    }
    return false;
  }).catch(() => false);
}

/** Returns the path at which the host serves the deprecated HTTP+SSE transport, if any. */
export async function findLegacySsePath(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
  for (const path of new Set([endpoint.url.pathname, '/sse'])) {
    if (await isLegacySseEndpoint(endpoint, path, signal)) return path;
  }
  return undefined;
}

/** Searches `COMMON_PATHS` on the same host for an MCP endpoint. */
async function findAlternatePath(endpoint: Endpoint, signal: AbortSignal): Promise<TargetError | undefined> {
  const { url } = endpoint;
  for (const path of COMMON_PATHS.filter((candidate) => candidate !== url.pathname)) {
    if ((await checkHandshake({ ...endpoint, url: new URL(path, url) }, SEARCH_TIMEOUT_SECONDS, signal)).isMcp) {
      return new TargetError(
        `${url.pathname} is the wrong path: the MCP endpoint is at ${path}.`,
        `Use the path ${path}, in --url or --path.`,
      );
    }
  }
  const legacyPath = await findLegacySsePath(endpoint, signal);
  if (!legacyPath) return undefined;
  return new TargetError(
    `The server uses the deprecated HTTP+SSE transport, at ${legacyPath}.`,
    'Serve Streamable HTTP, which replaced it in revision 2025-03-26.',
  );
}

/** Explains why an HTTP endpoint never became ready. `hosts` are the Host values that were tried. */
export async function diagnoseEndpoint(
  endpoint: Endpoint,
  hosts: string[],
  result: HandshakeResult,
  signal: AbortSignal,
  tokenFix?: string,
): Promise<TargetError> {
  const address = endpoint.url.origin + endpoint.url.pathname;
  const detail = describeHandshakeResult(result);
  const { status = 0, exchange } = result.response ?? {};
  const { headers = {}, body = '' } = exchange?.response ?? {};

  if (isTlsError(result.error)) {
    return new TargetError(
      `TLS to ${address} failed: ${detail}.`,
      'Check the scheme. Trust a private CA with --ca-file.',
    );
  }
  if (!result.response) {
    const fix =
      'Check that the server is running on that port and, in a container, that it binds 0.0.0.0 and not 127.0.0.1. If it starts slowly, increase --timeout.';
    return new TargetError(
      `${address} never became ready: ${detail}.`,
      result.error?.code === 'ECONNREFUSED' ? fix : undefined,
    );
  }
  if (status === 421 || ([400, 403].includes(status) && /\bhost/i.test(body))) {
    return new TargetError(
      `${address} rejects the Host ${hosts.join(', ')}: ${detail}.`,
      "Add the name to the server's allowed hosts, or pass an allowed one with --public-host.",
    );
  }
  const challenge = parseBearerChallenge(findHeader(headers, 'www-authenticate'));
  if (status === 403 && challenge?.error === 'insufficient_scope') {
    return new TargetError(
      `${address} requires a scope that the token does not have: ${challenge.scope ?? detail}.`,
      'Pass the scope with --issuer-scope (for --issuer) or --scope (for --token-url), or use a token that has it.',
    );
  }
  if (status === 401 || status === 403) {
    const hasCredentials = Object.keys(endpoint.headers).length > 0;
    return new TargetError(
      `${address} ${hasCredentials ? 'rejects the credentials' : 'requires credentials'}${status === 403 ? ', or rejects the Host' : ''}: ${detail}.`,
      tokenFix ??
        `Pass them with --header 'Authorization: Bearer \${TOKEN}', or get tokens with --token-url, or with --issuer for an image or --start. --public-host sets the Host.`,
    );
  }
  if (status === 429) return createRateLimitError();
  if (status >= 300 && status < 400) {
    return new TargetError(
      `${address} redirects to ${findHeader(headers, 'location')}, and redirects are not followed.`,
      'Pass the final URL in --url.',
    );
  }
  const pathError = status < 500 && (await findAlternatePath(endpoint, signal));
  if (pathError) return pathError;
  if (status >= 500)
    return new TargetError(`${address} never became ready: ${detail}.`, status === 500 ? tokenFix : undefined);
  return new TargetError(
    `${address} is not an MCP endpoint, so the path may be wrong: ${detail}.`,
    'Pass the endpoint path in --url or --path.',
  );
}

export function createRateLimitError(): TargetError {
  return new TargetError(
    'The server kept responding with HTTP 429: its rate limit rejects the test requests.',
    'Raise the limit for the test, or send a Retry-After header of at most 120 s.',
  );
}
