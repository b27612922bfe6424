import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, request as sendRequest } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { getRunSettings, parseOptions } from '../../config/options.js';
import { isFailureOrWarning, type Lane } from '../../runner/model/check.js';
import type { ProxyLane } from '../../runner/model/job.js';
import type { Revision } from '../../runner/model/revision.js';
import type { RunResult } from '../../runner/model/run-result.js';
import { createScratchDirectory } from './cli.js';
import { NO_ACCESS } from './probing.js';
import { runServer } from './run-server.js';

/** The faults of a test proxy. */
export interface ProxyBehavior {
  /** Changes a request, or responds to it. */
  request?(request: IncomingMessage, response: ServerResponse): unknown;
  /** Changes the body of a request. */
  rewrite?(body: string): string;
  /** Changes the status or headers of a response. */
  head?(upstreamResponse: IncomingMessage): unknown;
  /** Forwards the body of a response. */
  body?(upstreamResponse: IncomingMessage, response: ServerResponse, request: IncomingMessage): unknown;
}

export function forwardResponse(upstreamResponse: IncomingMessage, response: ServerResponse) {
  response.flushHeaders();
  pipeline(upstreamResponse, response, () => {});
}

/** Starts a round-robin proxy, which is transparent by default. */
export async function startTestProxy(upstreams: string[], behavior: ProxyBehavior = {}) {
  let requestCount = 0;
  const server = createServer(async (request, response) => {
    behavior.request?.(request, response);
    if (response.writableEnded) return;
    const { method, url: path, headers } = request;
    const body = behavior.rewrite?.(await text(request));
    if (body) headers['content-length'] = String(Buffer.byteLength(body));
    const upstreamRequest = sendRequest(
      upstreams[requestCount++ % upstreams.length] as string,
      { method, path, headers, agent: false },
      (upstreamResponse) => {
        behavior.head?.(upstreamResponse);
        delete upstreamResponse.headers.connection;
        (behavior.body ?? forwardResponse)(
          upstreamResponse,
          response.writeHead(upstreamResponse.statusCode as number, upstreamResponse.headers),
          request,
        );
      },
    );
    response.once('close', () => upstreamRequest.destroy());
    upstreamRequest.on('error', () => response.destroy());
    if (body === undefined) request.pipe(upstreamRequest);
    else upstreamRequest.end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  const lane: ProxyLane = { url, kind: 'nginx', replicas: upstreams.length, replicaUrls: upstreams };
  return { url, lane, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

/** Tests a server at one revision, directly and through `proxy` if there is one. */
export async function runLanes(
  url: string,
  proxy: ProxyLane | undefined,
  revision: Revision,
  only: string[],
  otherOptions = {},
) {
  const options = parseOptions({
    targets: { it: { url } },
    revisions: [revision],
    only,
    out: createScratchDirectory(),
    idle: 0.1,
    ...otherOptions,
  });
  const result = await runServer({
    target: 'it',
    server: { url, names: [new URL(url).host] },
    proxy,
    connection: { headers: {}, allowedOrigins: [] },
    access: NO_ACCESS,
    settings: getRunSettings(options),
  });
  if (result.errors[0]) throw new Error(result.errors[0].message);
  return result;
}

export const getStatuses = (lane: Lane, { checks }: RunResult) =>
  Object.fromEntries(checks.filter((check) => check.lane === lane).map(({ id, status }) => [id, status]));

/** Returns the distinct causes of the failures, or the layer of a failure without a cause. */
export const listCauses = ({ checks }: RunResult) => [
  ...new Set(checks.filter(isFailureOrWarning).map(({ cause, layer }) => cause?.summary ?? layer)),
];
