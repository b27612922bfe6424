import type { RunContext } from '../engine/run-context.js';
import { ProcessLog } from '../io/process-log.js';
import { createAgent } from '../mcp/agent.js';
import { startBridge } from '../mcp/bridge.js';
import { TargetError } from '../mcp/diagnosis.js';
import type { Endpoint } from '../mcp/http-client.js';
import { adaptToInstanceLimit } from '../mcp/instance-check.js';
import { type WaitOptions, waitForProxy, waitForServer, waitForStdioServer } from '../mcp/readiness.js';
import { Throttle } from '../mcp/throttle.js';
import type { Lane } from '../model/check.js';
import { DiagnosedError, toErrorDetails } from '../model/errors.js';
import type { HttpServer, ServerJob } from '../model/job.js';
import type { Issuer } from '../model/oauth.js';
import { BearerCredentials } from '../oauth/bearer-credentials.js';
import { TrafficMonitor } from '../probes/traffic/monitor.js';
import { getPort } from '../util/hostnames.js';

/** What the deployment provides to a connection. */
export interface ConnectionResources {
  /** Receives a stdio server's stderr. */
  log?: ProcessLog;
  /** The issuer of `job.issuer`, if it is already running. A server that outlives the run has cached its keys. */
  issuer?: Issuer;
}

/** The Host values to try, best first. Allowlists often include the port, so the loopback names keep that of `url`. */
function listHostCandidates({ names }: HttpServer, url: URL, publicHost: string | undefined): string[] {
  if (publicHost) return [publicHost];
  const loopback = ['127.0.0.1', 'localhost'].map((name) => `${name}:${getPort(url)}`);
  return [...new Set(names.includes(url.host) ? [url.host, ...loopback] : [...loopback, ...names, url.host])];
}

/** Opens the endpoint of each lane, waits until it is ready, and releases it afterwards. */
export class ServerConnection {
  strayOutput: readonly string[] = [];
  issuer: Issuer | undefined;
  readonly #cleanups: (() => unknown)[] = [];
  readonly #waitOptions: WaitOptions;

  constructor(
    private readonly job: ServerJob,
    private readonly context: RunContext,
    private readonly resources: ConnectionResources,
  ) {
    this.issuer = resources.issuer;
    this.#waitOptions = {
      seconds: job.settings.timeout,
      signal: context.signal,
      onSlow: (reason) => context.emit({ type: 'status', message: `Waiting for ${job.target}: ${reason}` }),
    };
  }

  async openDirectLane(): Promise<Endpoint> {
    const { server, connection } = this.job;
    const throttle = new Throttle(this.job.settings.timeouts);
    const observer = new TrafficMonitor();
    if (!('url' in server)) {
      const log = this.resources.log ?? new ProcessLog(this.context.secrets);
      const adapted = await adaptToInstanceLimit(server, log, this.job.settings, this.context.signal);
      // Probes launch processes through the job.
      this.job.server = adapted.server;
      if (adapted.server !== server) throttle.restrictConcurrency(1);
      const bridge = await startBridge(adapted.server, log, observer);
      this.#cleanups.push(bridge.close);
      this.strayOutput = bridge.strayOutput;
      const endpoint = {
        url: bridge.url,
        host: bridge.url.host,
        headers: {},
        throttle,
        agent: this.#createAgent(bridge.url),
        openStdioChannel: bridge.openStdioChannel,
        observer,
      };
      if (!adapted.isReady) await waitForStdioServer(endpoint, this.#waitOptions);
      return endpoint;
    }
    const url = new URL(server.url);
    const headers = this.#buildHeaders();
    const credentials = await this.#startCredentials(headers);
    const endpoint = { url, host: url.host, headers, throttle, agent: this.#createAgent(url, connection.ca) };
    const hosts = listHostCandidates(server, url, connection.publicHost);
    return { ...(await waitForServer(endpoint, hosts, { ...this.#waitOptions, credentials })), observer };
  }

  /** The proxy gets the same Host and headers as the server, so that it alone explains a difference between lanes. */
  async openLanes(direct: Endpoint): Promise<Map<Lane, Endpoint>> {
    const lanes = new Map<Lane, Endpoint>([['direct', direct]]);
    const { proxy, server, connection } = this.job;
    if (!proxy) return lanes;
    const url = new URL(proxy.url);
    // If the server redirected to the path with or without a trailing slash, the proxy lane uses that form too.
    const path = 'url' in server ? new URL(server.url).pathname : '';
    if (path && url.pathname.endsWith(path)) url.pathname = url.pathname.slice(0, -path.length) + direct.url.pathname;
    const endpoint = { ...direct, url, agent: this.#createAgent(url, proxy.ca ?? connection.ca) };
    await waitForProxy(endpoint, this.#waitOptions).catch((error) => {
      throw new DiagnosedError({ ...toErrorDetails(error), service: 'proxy' });
    });
    return lanes.set('proxy', { ...endpoint, observer: new TrafficMonitor() });
  }

  async close(): Promise<void> {
    await Promise.all(this.#cleanups.splice(0).map((cleanup) => cleanup()));
  }

  #buildHeaders(): Record<string, string> {
    const headers = { ...this.job.connection.headers };
    if (Object.keys(headers).some((name) => /^host$/i.test(name))) {
      throw new TargetError('Host cannot be set with --header.', 'Use --public-host.');
    }
    for (const value of Object.values(headers)) this.context.secrets.add(value);
    return headers;
  }

  /** Puts a token of the test issuer or of the identity provider in `headers`, and keeps it valid. */
  async #startCredentials(headers: Record<string, string>): Promise<BearerCredentials | undefined> {
    const { job, context } = this;
    const { secrets, signal } = context;
    if (job.issuer && !this.issuer) {
      const { startIssuer } = await import('../oauth/issuer.js');
      this.issuer = await startIssuer(job.issuer, (token) => secrets.add(token));
      this.#cleanups.push(this.issuer.close);
    }
    const source = this.issuer ?? job.clientCredentials;
    if (!source) return undefined;
    const { ca, publicUrl } = job.connection;
    const credentials = new BearerCredentials(source, {
      ...{ headers, secrets, signal, ca, publicUrl },
      timeoutSeconds: job.settings.timeout,
      onExpired: (error) => context.emit({ type: 'abort', error: toErrorDetails(error) }),
    });
    this.#cleanups.push(() => credentials.close());
    await credentials.updateToken();
    return credentials;
  }

  #createAgent(url: URL, ca?: string): Endpoint['agent'] {
    const agent = createAgent(url, this.job.connection.publicHost?.replace(/:\d+$/, ''), ca);
    this.#cleanups.push(() => agent.destroy());
    return agent;
  }
}
