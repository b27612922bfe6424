import type { Endpoint, RecordingHttpClient } from '../mcp/http-client.js';
import type { RevisionProfile, ServerInfo } from '../mcp/server-info.js';
import { McpClient } from '../mcp/session.js';
import { getReuseHeaders } from '../mcp/stdio-session.js';
import type { Lane } from '../model/check.js';
import type { ServerJob } from '../model/job.js';
import type { Issuer } from '../model/oauth.js';
import type { Revision } from '../model/revision.js';
import type { Secrets } from '../model/secrets.js';
import type { Timeouts } from '../model/timeouts.js';
import { Skip } from './assertions.js';

/** Shared by the checks of one probe, at one revision, on one lane. */
export interface CheckContext {
  /** For a probe that runs once, the newest revision that the server supports. */
  revision: Revision;
  lane: Lane;
  transport: 'http' | 'stdio';
  /** Records every exchange. When the probe ends or times out, it closes its streams and deletes its sessions. */
  http: RecordingHttpClient;
  /** The server's own endpoint, for control requests from the proxy lane. */
  direct: Endpoint;
  /** What discovery found at this revision, on the direct lane. */
  profile: RevisionProfile;
  discovery: ServerInfo;
  job: ServerJob;
  timeouts: Timeouts;
  secrets: Secrets;
  issuer?: Issuer;
  /** For a stdio server: the first lines on stdout that were not protocol messages, from any of its processes. */
  strayOutput: readonly string[];
  /** For a check with `endsPassively`: reports that it now only listens. */
  startPassiveWait(): void;
}

/** A set-up threw `cause`. The probe reports that once, and skips every check that needs the set-up. */
export class SetupError extends Error {
  constructor(override readonly cause: unknown) {
    super('A set-up failed.');
  }
}

/**
 * Defines requests that several checks share. The returned function runs `setUp` on its first call with a context, so
 * nothing is sent unless a selected check needs it.
 */
export function defineSetup<Value>(
  setUp: (context: CheckContext) => Promise<Value>,
): (context: CheckContext) => Promise<Value> {
  const results = new WeakMap<CheckContext, Promise<Value>>();
  return (context) => {
    const result = results.get(context) ?? runSetup(() => setUp(context));
    results.set(context, result);
    return result;
  };
}

async function runSetup<Value>(setUp: () => Promise<Value>): Promise<Value> {
  try {
    return await setUp();
  } catch (error) {
    throw error instanceof Skip || error instanceof SetupError ? error : new SetupError(error);
  }
}

/** Opens a new session, for a check that ends or damages it. On stdio, it has a process to itself while it lasts. */
export function openClient({ http, revision }: CheckContext): Promise<McpClient> {
  return runSetup(() => McpClient.open(http, revision, undefined, getReuseHeaders(http.endpoint)));
}

/** Returns the session that the checks of a probe share. */
export const getClient: (context: CheckContext) => Promise<McpClient> = defineSetup(openClient);
