import { compact, uniqBy } from 'es-toolkit';
import { getErrorMessage } from '../model/errors.js';
import { detectFeatures } from '../model/fixture-features.js';
import type { RunSettings, ServerJob } from '../model/job.js';
import { isRevision, isStateless, REVISIONS, type Revision } from '../model/revision.js';
import type { Offer } from '../model/run-result.js';
import { type ClientConflictError, findClientConflict, findSingleSessionConflict } from './concurrent-clients.js';
import { createRateLimitError, TargetError } from './diagnosis.js';
import type { Endpoint, RecordingHttpClient } from './http-client.js';
import { sendHttpRequest } from './http-response.js';
import { INTERNAL_ERROR, isJson, type Json } from './json-rpc.js';
import { LIST_KINDS, readListing } from './listing.js';
import type { Listing, RevisionProfile, ServerInfo } from './server-info.js';
import {
  buildHandshakeRequest,
  buildRpcRequest,
  McpClient,
  toRpcResponse,
  UnexpectedResponseError,
} from './session.js';
import { SingleInstanceServer } from './single-instance.js';
import { runWithTimeout } from './timeout.js';
import { getWireFormat } from './wire-format.js';

export interface Discovered extends ServerInfo {
  /** The error of the handshake, for each revision that was tried and has no profile. */
  unsupportedRevisions: Map<Revision, Error>;
  /** At most one for each wire format. Its revisions are not tested, as nearly every check would fail. */
  clientConflicts: ClientConflictError[];
}

/** A stdio server answered the handshake of one wire format, and ignored the other's. That is a valid rejection. */
class IgnoredHandshakeError extends Error {}

function listCapabilityPaths(capabilities: Json, prefix = ''): string[] {
  return Object.entries(capabilities).flatMap(([name, value]) => {
    if (value === false || value === null) return [];
    return [prefix + name, ...(isJson(value) ? listCapabilityPaths(value, `${prefix}${name}.`) : [])];
  });
}

const listField = ({ items }: Listing, field: string): string[] => items.map((item) => String(item[field]));

export function toOffer({ revision, capabilities, ...listings }: RevisionProfile): Offer {
  const unreadableLists = (['tools', 'prompts', 'resources'] as const).filter((key) => listings[key].error);
  return {
    ...(unreadableLists.length > 0 && { unreadableLists }),
    revision,
    capabilities,
    tools: listField(listings.tools, 'name').sort(),
    prompts: listField(listings.prompts, 'name').sort(),
    resources: [
      ...listField(listings.resources, 'uri'),
      ...listField(listings.resourceTemplates, 'uriTemplate'),
    ].sort(),
  };
}

async function readProfile(client: McpClient): Promise<RevisionProfile> {
  const capabilities = listCapabilityPaths(client.capabilities).sort();
  const [tools, prompts, resources, resourceTemplates] = (await Promise.all(
    LIST_KINDS.map((kind) => (capabilities.includes(kind.capability) ? readListing(client, kind) : { items: [] })),
  )) as [Listing, Listing, Listing, Listing];
  const listings = { tools, prompts, resources, resourceTemplates };
  const { revision, greeting: initializeResult, id } = client;
  return {
    revision,
    initializeResult,
    capabilities,
    hasSessions: !!id,
    ...listings,
    features: detectFeatures(listings),
  };
}

/** Lists the revisions that the result or error of a handshake names. */
function listNamedRevisions(outcome: RevisionProfile | Error): string[] {
  const response = outcome instanceof UnexpectedResponseError ? outcome.answer : undefined;
  const result = outcome instanceof Error ? response?.result : outcome.initializeResult;
  const data = response?.error?.data;
  return [result?.protocolVersion, result?.supportedVersions, isJson(data) && data.supported]
    .flat()
    .filter((it): it is string => typeof it === 'string');
}

/** Whether the handshake ended in a 4xx status, a JSON-RPC error, or a result that names other revisions. */
async function isCleanRejection(httpClient: RecordingHttpClient, revision: Revision, error: Error): Promise<boolean> {
  if (!(error instanceof UnexpectedResponseError)) return error instanceof IgnoredHandshakeError;
  const { status, result, error: rpcError } = error.answer;
  if (status >= 400) return status < 500;
  if (result) return getWireFormat(revision).listAcceptedRevisions(result).some(Boolean);
  if (rpcError?.code !== INTERNAL_ERROR || !isStateless(revision))
    return !!rpcError && rpcError.code !== INTERNAL_ERROR;
  // A server that does not know server/discover may answer every request before initialize with this code.
  const control = await toRpcResponse(
    await sendHttpRequest(httpClient, buildRpcRequest(revision, 'mcp-testbed/unknown')),
  );
  return control.error?.code === INTERNAL_ERROR;
}

async function findAcceptedOrigin(
  httpClient: RecordingHttpClient,
  revision: Revision,
  allowedOrigins: string[],
): Promise<string | undefined> {
  const { url, host } = httpClient.endpoint;
  const port = url.port && `:${url.port}`;
  const defaults = [`${url.protocol}//${host}`, `http://localhost${port}`, `http://127.0.0.1${port}`];
  for (const origin of new Set(allowedOrigins.length > 0 ? allowedOrigins.slice(0, 1) : defaults)) {
    const request = buildHandshakeRequest(revision);
    const response = await sendHttpRequest(httpClient, { ...request, headers: { ...request.headers, Origin: origin } });
    if ((await toRpcResponse(response)).status < 300) return origin;
  }
  return undefined;
}

/** Performs the handshake at each revision concurrently, and reads the lists where it succeeds. */
async function readProfiles(
  endpoint: Endpoint,
  { settings, server }: ServerJob,
  revisions: Revision[],
  signal: AbortSignal,
): Promise<(RevisionProfile | Error)[]> {
  const mayIgnoreHandshake = !('url' in server) && settings.revisions.length === 0;
  const answeredFormats = new Set<boolean>();
  const controllers = new Map(revisions.map((revision) => [revision, new AbortController()]));
  const abortIgnoredHandshakes = (): void => {
    for (const [revision, controller] of controllers) {
      if (!answeredFormats.has(isStateless(revision))) controller.abort(new IgnoredHandshakeError('no response'));
    }
  };
  const startTime = Date.now();
  let timer: NodeJS.Timeout | undefined;
  const outcomes = await Promise.all(
    [...controllers].map(([revision, controller]) =>
      runWithTimeout(settings.timeout, endpoint, AbortSignal.any([signal, controller.signal]), async (httpClient) => {
        const client = await McpClient.open(httpClient, revision);
        answeredFormats.add(isStateless(revision));
        // The processes of a single-instance server start one after another.
        const startCount = server instanceof SingleInstanceServer ? revisions.length : 1;
        const waitMs = settings.timeouts.stdioHandshakeMs + 2 * startCount * (Date.now() - startTime);
        if (mayIgnoreHandshake) timer ??= setTimeout(abortIgnoredHandshakes, waitMs);
        const profile = await readProfile(client);
        if (httpClient.exchanges.some(({ response }) => response?.status === 429)) throw createRateLimitError();
        return profile;
      }).catch((error) => (error instanceof Error ? error : new Error(getErrorMessage(error)))),
    ),
  );
  clearTimeout(timer);
  signal.throwIfAborted();
  const isRateLimit = (outcome: unknown): boolean =>
    outcome instanceof TargetError || (outcome instanceof UnexpectedResponseError && outcome.answer.status === 429);
  if (outcomes.some(isRateLimit)) throw createRateLimitError();
  return outcomes;
}

/** Tests, once for each wire format, whether an HTTP server serves several clients at once. */
async function listClientConflicts(
  endpoint: Endpoint,
  { timeout }: RunSettings,
  revisions: Revision[],
  supportedRevisions: Revision[],
  signal: AbortSignal,
): Promise<ClientConflictError[]> {
  const newestOfEachFormat = uniqBy(supportedRevisions.toReversed(), isStateless);
  const statefulRevision = revisions.findLast((revision) => !isStateless(revision));
  const findConflict = (revision: Revision): Promise<ClientConflictError | undefined> =>
    runWithTimeout(timeout, endpoint, signal, (httpClient) => findClientConflict(httpClient, revision)).catch(
      () => undefined,
    );
  const findConflictOfFormat = async (revision: Revision): Promise<ClientConflictError | undefined> => {
    let conflict = await findConflict(revision);
    // Only the first of the concurrent handshakes succeeded, so report the newest revision for a stable check name.
    for (const newer of revisions.filter((it) => it > revision && isStateless(it) === isStateless(revision))) {
      conflict &&= (await findConflict(newer)) ?? conflict;
    }
    return conflict;
  };
  const conflicts = await Promise.all(
    supportedRevisions.length === 0 && statefulRevision
      ? [findSingleSessionConflict(endpoint, statefulRevision, timeout, signal)]
      : newestOfEachFormat.map(findConflictOfFormat),
  );
  return compact(conflicts);
}

/** Finds the revisions that a ready server supports, and what it offers at each. */
export async function discoverServer(
  endpoint: Endpoint,
  job: ServerJob,
  signal: AbortSignal,
  ignoresConflict: (revision: Revision) => boolean,
): Promise<Discovered> {
  const { revisions: requested, timeout } = job.settings;
  const revisions = REVISIONS.filter((revision) => requested.length === 0 || requested.includes(revision));
  const handshakes = await readProfiles(endpoint, job, revisions, signal);
  const candidates = 'url' in job.server ? revisions.filter((revision) => !ignoresConflict(revision)) : [];
  const supported = candidates.filter((revision) => !(handshakes[revisions.indexOf(revision)] instanceof Error));
  const clientConflicts = await listClientConflicts(endpoint, job.settings, candidates, supported, signal);
  const outcomes = revisions.map(
    (revision, index) =>
      clientConflicts.find((conflict) => isStateless(conflict.revision) === isStateless(revision)) ??
      (handshakes[index] as RevisionProfile | Error),
  );
  const profiles = outcomes.filter((it): it is RevisionProfile => !(it instanceof Error));
  const offered = [...new Set(outcomes.flatMap(listNamedRevisions))].sort();
  const unsupportedRevisions = new Map<Revision, Error>();
  const failedRevisions = new Set<Revision>();
  const run = <Result>(work: (httpClient: RecordingHttpClient) => Promise<Result>): Promise<Result | undefined> =>
    runWithTimeout(timeout, endpoint, signal, work).catch(() => undefined);
  for (const [index, revision] of revisions.entries()) {
    const error = outcomes[index];
    if (!(error instanceof Error)) continue;
    unsupportedRevisions.set(revision, error);
    if (!(await run((httpClient) => isCleanRejection(httpClient, revision, error)))) failedRevisions.add(revision);
  }

  const newest = profiles.at(-1)?.revision;
  const others = offered.filter((it) => !isRevision(it));
  const offersOnlyOthers = others.length > 0 && others.length === offered.length;
  if (!newest && requested.length === 0 && (failedRevisions.size === 0 || offersOnlyOthers)) {
    const cause =
      others.length > 0 ? `It offers only ${others.join(', ')}` : [...unsupportedRevisions.values()].at(-2)?.message;
    throw new TargetError(`The server supports none of ${REVISIONS.join(', ')}. ${cause}.`);
  }
  const origin =
    newest && 'url' in job.server
      ? await run((httpClient) => findAcceptedOrigin(httpClient, newest, job.connection.allowedOrigins))
      : undefined;
  signal.throwIfAborted();
  return { profiles, offered, unsupportedRevisions, failedRevisions, clientConflicts, origin };
}
