import { existsSync } from 'node:fs';
import { Agent } from 'node:http';
import Docker from 'dockerode';
import { raceSignal } from 'race-signal';
import { getErrorMessage, TestbedError } from '../../runner/model/errors.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { DEFAULT_ENDPOINT, type EngineEndpoint, findSelectedEndpoint, openConnection } from './engine-endpoint.js';

export type { Docker };

export interface Engine {
  docker: Docker;
  /** Undefined for the engine that the `testcontainers` package selects. */
  endpoint?: EngineEndpoint;
  /** The host on which its published ports are reachable. */
  host: string;
  /** Whether it shares this process's filesystem and loopback interface. */
  isLocal: boolean;
}

const NO_ENGINE_FIX = '`mcp-testbed server` tests a server without Docker.';

/** Returns the engine's message in `error`, without the HTTP status prefix that dockerode adds. */
export function getEngineErrorMessage(error: unknown): string {
  return getErrorMessage(error)
    .replace(/^\(HTTP code \d+\) .*? - /, '')
    .trim();
}

/** A `catch` handler that ignores HTTP 404 from the engine. */
export function ignoreMissing(error: unknown): undefined {
  if ((error as { statusCode?: number }).statusCode !== 404) throw error;
}

function createEngine(docker: Docker, host: string, endpoint?: EngineEndpoint): Engine {
  return { docker, endpoint, host, isLocal: host === 'localhost' || host === '127.0.0.1' };
}

async function getPublishedHost(docker: Docker, { url }: EngineEndpoint): Promise<string> {
  if (process.env.TESTCONTAINERS_HOST_OVERRIDE) return process.env.TESTCONTAINERS_HOST_OVERRIDE;
  if (!url.startsWith('unix://')) return new URL(url).hostname;
  if (!existsSync('/.dockerenv')) return 'localhost';
  // In a container with a mounted socket, the engine's host is the gateway of the default bridge.
  const bridge = await docker.getNetwork('bridge').inspect().catch(ignoreMissing);
  return bridge?.IPAM?.Config?.find(({ Gateway }) => Gateway)?.Gateway ?? 'localhost';
}

/** Connects to `endpoint`, by default the engine that the Docker CLI would use. No other engine is tried. */
export async function connectEngine(endpoint = findSelectedEndpoint() ?? DEFAULT_ENDPOINT): Promise<Engine> {
  const timeout = AbortSignal.timeout(TIMEOUTS.engineConnectMs);
  const agent = Object.assign(new Agent({ keepAlive: true }), { createConnection: () => openConnection(endpoint) });
  try {
    // `agent` opens every connection. With a `host`, dockerode calls url.parse(), which prints a deprecation warning.
    const options = { protocol: 'http', host: undefined, socketPath: endpoint.url, agent } as const;
    const docker = new Docker(options);
    await raceSignal(docker.ping(), timeout);
    return createEngine(docker, await getPublishedHost(docker, endpoint), endpoint);
  } catch (error) {
    agent.destroy();
    const cause = timeout.aborted
      ? `no response in ${TIMEOUTS.engineConnectMs / 1000} s`
      : getEngineErrorMessage(error);
    const url = endpoint.url.replace(/(\/\/[^/:]*):[^/]*@/, '$1@');
    throw new TestbedError(
      `Cannot connect to the Docker engine at ${url} (${endpoint.source}): ${cause}. Start that engine, or select another with DOCKER_HOST or \`docker context use\`. ${NO_ENGINE_FIX}`,
    );
  }
}

/** Connects to the engine on which the `testcontainers` package creates its containers and networks. */
export async function connectTestcontainersEngine(): Promise<Engine> {
  const { getContainerRuntimeClient } = await import('testcontainers');
  const { container, info } = await getContainerRuntimeClient().catch((error) => {
    throw new TestbedError(`testcontainers found no Docker engine: ${getErrorMessage(error)}. ${NO_ENGINE_FIX}`);
  });
  return createEngine(container.dockerode, info.containerRuntime.host);
}
