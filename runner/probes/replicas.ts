import { RecordingHttpClient } from '../mcp/http-client.js';
import { type HttpRequest, sendHttpRequest } from '../mcp/http-response.js';
import type { Json } from '../mcp/json-rpc.js';
import { type RpcResponse, toRpcResponse } from '../mcp/session.js';
import { listFixtures } from '../model/fixture-features.js';
import { assertResult, assertThat, getResponseDetails, NotApplicable, Skip } from './assertions.js';
import { type CheckContext, defineSetup, getClient, openClient } from './context.js';
import { listDeclaredKinds } from './listings.js';
import { type ByRevision, defineCheck, type Probe } from './probe.js';

/** Enough that a random load balancer almost certainly uses two replicas. */
const SESSION_COUNT = 16;
const REQUESTS_PER_SESSION = 4;
const STATEFUL_TOOL = 'test_input_required_result_request_state';
const fix = 'Keep no state in one replica that a later request needs, and give every replica the same signing keys.';
const specPath: ByRevision<string> = {
  '2025-03-26': 'basic/transports#session-management',
  '2026-07-28': 'basic/patterns/mrtr',
};

const runConcurrently = <Value>(count: number, run: () => Promise<Value>): Promise<Value[]> =>
  Promise.all(Array.from({ length: count }, run));
const sendTo = async (http: RecordingHttpClient, request: HttpRequest): Promise<RpcResponse> =>
  toRpcResponse(await sendHttpRequest(http, request));

/** Returns a client for each replica, which bypasses the proxy. */
const getReplicas = defineSetup(async ({ direct, job, http }) => {
  const urls = job.proxy?.replicaUrls ?? [];
  if (urls.length < 2) throw new Skip('no-replica-addresses', 'The addresses of the replicas are unknown.');
  return urls.map((url) => new RecordingHttpClient({ ...direct, url: new URL(url) }, http.signal));
});

/** Asserts that every response has a result. */
function assertAllSucceeded(responses: RpcResponse[], subject: string): void {
  const failures = responses.filter(({ result }) => !result);
  if (failures[0]) assertResult(`${failures.length} of ${responses.length} ${subject}`, failures[0]);
}

const sessionsSurvive = defineCheck({
  id: 'sessions-survive',
  requirement: { level: 'MUST', summary: 'Sessions opened through the proxy work across replicas.', specPath },
  prerequisites: { session: true },
  fix: 'Route each session to the replica that created it, share sessions between replicas, or keep no sessions.',
  async run(context) {
    // Concurrent, because a proxy that reuses one connection sends consecutive requests to one replica.
    const clients = await runConcurrently(SESSION_COUNT, () => openClient(context));
    const responses = await Promise.all(
      clients.map((client) => runConcurrently(REQUESTS_PER_SESSION, () => client.sendRequest('ping'))),
    );
    const sessionCounts: number[] = [];
    for (const replica of await getReplicas(context)) {
      const pings = await Promise.all(clients.map((client) => sendTo(replica, client.buildRequest('ping'))));
      sessionCounts.push(pings.filter(({ result }) => result).length);
    }
    const distribution = `the replicas held ${sessionCounts.join(', ')} of ${SESSION_COUNT} sessions`;
    assertAllSucceeded(responses.flat(), `pings, where ${distribution}`);
    if (sessionCounts.filter(Boolean).length < 2) {
      throw new Skip('not-distributed', `The requests were not distributed: ${distribution}.`);
    }
    return `Every ping succeeded, and ${distribution}.`;
  },
});

async function assertEachAnswers(context: CheckContext, targets: RecordingHttpClient[], path: string): Promise<void> {
  const client = await getClient(context);
  const method = listDeclaredKinds(context.profile)[0]?.method ?? client.wireFormat.controlMethod;
  const responses = await Promise.all(targets.map((http) => sendTo(http, client.buildRequest(method))));
  assertAllSucceeded(responses, `${method} requests ${path}`);
}

const burstAnswered = defineCheck({
  id: 'burst-answered',
  requirement: { level: 'MUST', summary: `${SESSION_COUNT} concurrent requests through the proxy succeed.`, specPath },
  prerequisites: { session: false },
  fix,
  run: (context) => assertEachAnswers(context, Array(SESSION_COUNT).fill(context.http), 'through the proxy'),
});

const anyReplicaAnswers = defineCheck({
  id: 'any-replica-answers',
  requirement: { level: 'MUST', summary: 'Each replica answers a request that is sent to it directly.', specPath },
  prerequisites: { session: false },
  fix,
  traits: { bypassesProxy: true },
  run: async (context) => assertEachAnswers(context, await getReplicas(context), 'sent directly to a replica'),
});

/**
 * Starts `method` on each replica and continues it on the next, with the parameters that `getContinuation` derives
 * from the first result. Returns false if the result has no state to continue with.
 */
async function checkStateAcrossReplicas(
  context: CheckContext,
  method: string,
  params: Json | undefined,
  getContinuation: (result: Json) => Json | undefined,
): Promise<boolean> {
  const client = await getClient(context);
  const replicas = await getReplicas(context);
  for (const [index, replica] of replicas.entries()) {
    const first = await sendTo(replica, client.buildRequest(method, params));
    const continuation = first.result && getContinuation(first.result);
    if (!continuation) return false;
    const nextIndex = (index + 1) % replicas.length;
    const request = client.buildRequest(method, { ...params, ...continuation });
    const second = await sendTo(replicas[nextIndex] as RecordingHttpClient, request);
    assertThat(second.result, {
      subject: `${method} on replica ${nextIndex + 1}, with state from replica ${index + 1}`,
      expected: 'a result',
      ...getResponseDetails(second),
      exchanges: [first.exchange, second.exchange],
    });
  }
  return true;
}

const cursorTravels = defineCheck({
  id: 'cursor-travels',
  requirement: { level: 'MUST', summary: 'Each replica accepts a cursor from another replica.', specPath },
  prerequisites: { session: false },
  fix,
  traits: { bypassesProxy: true },
  async run(context) {
    const getCursor = ({ nextCursor: cursor }: Json): Json | undefined =>
      typeof cursor === 'string' ? { cursor } : undefined;
    let hasCursor = false;
    for (const { method } of listDeclaredKinds(context.profile)) {
      if (await checkStateAcrossReplicas(context, method, undefined, getCursor)) hasCursor = true;
    }
    if (!hasCursor) throw new NotApplicable('no-cursor', 'No list has a second page.');
  },
});

const requestStateTravels = defineCheck({
  id: 'request-state-travels',
  requirement: { level: 'MUST', summary: 'Each replica accepts a `requestState` from another replica.', specPath },
  prerequisites: { revisions: { since: '2026-07-28' } },
  fix,
  traits: { bypassesProxy: true },
  async run(context) {
    const inputResponses = { confirm: { action: 'accept', content: { ok: true } } };
    const getState = ({ requestState }: Json): Json | undefined =>
      requestState === undefined ? undefined : { requestState, inputResponses };
    const hasState =
      listFixtures(context.profile).includes(STATEFUL_TOOL) &&
      (await checkStateAcrossReplicas(context, 'tools/call', { name: STATEFUL_TOOL, arguments: {} }, getState));
    if (!hasState) throw new NotApplicable('no-request-state', `No ${STATEFUL_TOOL} fixture returns a requestState.`);
  },
});

export const replicas: Probe = {
  name: 'probe/replicas',
  summary: 'The server works as several replicas behind a load balancer.',
  prerequisites: { transport: 'http', replicas: true },
  verifyApplicable: getReplicas,
  checks: [sessionsSurvive, burstAnswered, anyReplicaAnswers, cursorTravels, requestStateTravels],
};
