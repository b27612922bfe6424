import type { HandshakeOutcome } from '../../../runner/engine/replica.js';
import type { RunContext } from '../../../runner/engine/run-context.js';
import { Scheduler } from '../../../runner/engine/scheduler.js';
import { ServerConnection } from '../../../runner/execution/server-connection.js';
import { ServerExecutor } from '../../../runner/execution/server-executor.js';
import { isListening } from '../../../runner/io/port.js';
import { connectRpc } from '../../../runner/io/rpc.js';
import type { ServerJob } from '../../../runner/model/job.js';
import type { Issuer } from '../../../runner/model/oauth.js';
import { type Revision, STATELESS_SINCE } from '../../../runner/model/revision.js';
import { type Secret, Secrets } from '../../../runner/model/secrets.js';
import { waitUntil } from '../../../runner/util/wait-until.js';
import { sendHandshake, startPartialRequest, waitForHandshake } from './handshakes.js';
import { openStreams } from './open-streams.js';
import type { HostFunctions, RunnerFunctions } from './protocol.js';

// The program in the runner container. It serves one host, one run at a time, and exits when its stdin closes.

let issuer: Issuer;
let executor: ServerExecutor;
let revisions: Revision[] = [];
let timeoutSeconds = 0;
const partialRequests = new Map<string, () => Promise<HandshakeOutcome>>();
let controller = new AbortController();

function createContext({ settings }: ServerJob, secretValues: Secret[], signal: AbortSignal): RunContext {
  const scheduler = new Scheduler(settings.concurrency);
  return {
    settings,
    scheduler,
    secrets: new Secrets(secretValues),
    signal,
    emit: host.emit,
    recoverServer: host.recoverServer,
  };
}

const functions: RunnerFunctions = {
  accepts: async (hostname, port, timeoutMs) =>
    (await isListening(hostname, port)) ||
    waitUntil(() => isListening(hostname, port), { timeoutMs: Math.max(timeoutMs, 1) }),

  async startIssuer(settings) {
    const { startIssuer } = await import('../../../runner/oauth/issuer.js');
    issuer = await startIssuer(settings, (token) => host.addSecret(token));
  },

  async issueToken(job) {
    // Connecting adds the scopes that the server advertises. If it fails, a run reports the cause.
    const connection = new ServerConnection(job, createContext(job, [], new AbortController().signal), { issuer });
    await connection.openDirectLane().catch(() => {});
    await connection.close();
    return issuer.createToken();
  },

  async discoverTarget(job, secretValues) {
    controller = new AbortController();
    timeoutSeconds = job.settings.timeout;
    executor = new ServerExecutor(job, createContext(job, secretValues, controller.signal), { issuer });
    const summary = await executor.discoverTarget();
    revisions = summary.revisions;
    return summary;
  },

  runScenarios: (plan) => executor.runScenarios(plan),
  reviewChecks: (checks) => executor.reviewChecks(checks),

  async getAddress() {
    const { url, host, headers } = await executor.getHostEndpoint();
    return { path: url.pathname + url.search, host, headers };
  },

  openStreams: async (hostname, timeoutMs) =>
    openStreams(await executor.getHostEndpoint(), revisions, hostname, timeoutMs, controller.signal),

  async getHandshakeSettings() {
    const { url, host, headers } = await executor.getHostEndpoint();
    return { url: url.href, host, headers, revision: revisions.at(-1) ?? STATELESS_SINCE, timeoutSeconds };
  },

  sendHandshake,
  waitForHandshake: async (hostname, timeoutMs) =>
    waitForHandshake(await functions.getHandshakeSettings(), hostname, timeoutMs, controller.signal),

  async startPartialRequest(hostname) {
    partialRequests.set(hostname, await startPartialRequest(await functions.getHandshakeSettings(), hostname));
  },

  finishPartialRequest: (hostname) => partialRequests.get(hostname)?.() as Promise<HandshakeOutcome>,

  abort: async () => controller.abort(),

  async closeExecutor() {
    controller.abort();
    await executor[Symbol.asyncDispose]();
  },
};

const host = connectRpc<HostFunctions, RunnerFunctions>(functions, process.stdin, process.stdout, [
  'emit',
  'addSecret',
]);
process.stdin.on('end', () => process.exit());
