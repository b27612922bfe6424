import type { Revision } from '../model/revision.js';
import { checkHandshake } from './health-check.js';
import type { Endpoint, RecordingHttpClient } from './http-client.js';
import { McpClient, UnexpectedResponseError } from './session.js';

/** Without sessions, requests conflict only while they overlap, so more clients are needed to provoke it. */
const SESSIONLESS_CLIENT_COUNT = 8;

const SECOND_SESSION = 'initialize of a second session';

/** A request that succeeds for a single client, and fails when there is another. */
export class ClientConflictError extends Error {
  constructor(
    readonly revision: Revision,
    /** Describes the request that failed. */
    readonly subject: string,
    override readonly cause: Error,
  ) {
    super('the server cannot serve several clients at once');
  }
}

/** Connects one client, then others, and sends a control request from each. Throws if the first cannot connect. */
export async function findClientConflict(
  http: RecordingHttpClient,
  revision: Revision,
): Promise<ClientConflictError | undefined> {
  const first = await McpClient.open(http, revision);
  const method = first.wireFormat.controlMethod;
  if (!(await first.sendRequest(method)).result) return undefined;

  let subject = first.id ? `${SECOND_SESSION}, while the first is open` : 'Overlapping handshakes';
  try {
    const length = first.id ? 1 : SESSIONLESS_CLIENT_COUNT;
    const others = await Promise.all(Array.from({ length }, () => McpClient.open(http, revision)));
    subject = first.id ? `${method}, after a second session was opened` : `Overlapping ${method} requests`;
    for (const response of await Promise.all([first, ...others].map((client) => client.sendRequest(method)))) {
      if (!response.result) throw new UnexpectedResponseError(method, response);
    }
    return undefined;
  } catch (error) {
    const status = error instanceof UnexpectedResponseError ? error.answer.status : 0;
    // A server may limit its request rate, or queue, drop or reject the requests above some number in progress.
    if (status === 429 || (!first.id && [0, 503].includes(status))) return undefined;
    return new ClientConflictError(revision, subject, http.signal.aborted ? http.signal.reason : error);
  }
}

/** Detects a server that accepted the handshake of the readiness check, and rejects every later one. */
export async function findSingleSessionConflict(
  endpoint: Endpoint,
  revision: Revision,
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<ClientConflictError | undefined> {
  const { isMcp, response } = await checkHandshake(endpoint, timeoutSeconds, signal);
  // These statuses report credentials, a rate limit or a gateway without its server.
  if (isMcp || !response || [401, 403, 429, 502, 504].includes(response.status)) return undefined;
  const cause = new UnexpectedResponseError('initialize', response);
  return new ClientConflictError(revision, `${SECOND_SESSION}, after the first has ended`, cause);
}
