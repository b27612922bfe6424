import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { DiagnosedError } from '../../runner/model/errors.js';
import type { RunError } from '../../runner/model/run-result.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { waitUntil } from '../../runner/util/wait-until.js';
import type { Container } from './container.js';
import type { ResourceGroup } from './resource-group.js';
import type { RunnerContainer } from './rpc/runner-container.js';
import { type Listener, parseListeners } from './sockets.js';

/** An entrypoint may listen on loopback briefly during set-up, so a diagnosis needs this many observations. */
const LOOPBACK_OBSERVATION_COUNT = 2;

/** A container that should be serving. */
export interface Service {
  /** The subject of a diagnosis, such as "The proxy container". */
  title: string;
  container: Pick<Container, 'id' | 'log' | 'exit'>;
  host: string;
  port: number;
  /** The flag that sets `port`. */
  portFlag: '--port' | '--proxy-port';
  /** Another container of its image already serves, so its sockets are inspected only after the timeout. */
  isCopy?: true;
}

/** Lists the sockets of container `id` from a helper in its network namespace, so its image needs no shell. */
async function listListeners(resources: ResourceGroup, runner: RunnerContainer, id: string): Promise<Listener[]> {
  const helper = await resources
    .startContainer({
      role: 'sockets',
      image: runner.image.id,
      network: `container:${id}`,
      entrypoint: ['cat', '/proc/net/tcp', '/proc/net/tcp6'],
      interactive: true,
    })
    .catch(async (error) => {
      // The network namespace of a container that has exited or is restarting cannot be joined.
      const { State, RestartCount } = await resources.engine.docker.getContainer(id).inspect();
      if (State.Running && !State.Restarting && !RestartCount) throw error;
      await sleep(TIMEOUTS.containerExitMs);
    });
  if (!helper) return [];
  const tables = await text(helper.stdout);
  await helper.remove();
  return parseListeners(tables);
}

function isLoopbackOnly(listeners: Listener[], port: number): boolean {
  const portListeners = listeners.filter((listener) => listener.port === port);
  return portListeners.length > 0 && portListeners.every(({ loopback }) => loopback);
}

function diagnoseClosedPort(
  { title, port, portFlag }: Service,
  listeners: Listener[],
  timeoutSeconds: number,
): RunError {
  const bindFix = 'Bind it to 0.0.0.0 in the container, and keep a Host allowlist to guard it.';
  if (isLoopbackOnly(listeners, port)) {
    return {
      message: `${title} listens on loopback only (127.0.0.1 or ::1, port ${port}), so nothing outside it can connect, although a healthcheck inside it passes.`,
      fix: bindFix,
    };
  }
  const ports = [...new Set(listeners.map((listener) => listener.port))].sort((a, b) => a - b);
  if (ports.includes(port)) {
    return {
      message: `${title} listens on port ${port}, but accepted no connection from the run's network in ${timeoutSeconds} s.`,
      fix: bindFix,
    };
  }
  if (ports.length === 0) {
    return {
      message: `${title} is running, but listens on no port after ${timeoutSeconds} s.`,
      fix: 'Check its settings against its output, or raise --timeout if it is slow to start.',
    };
  }
  const reachablePort = ports.find((other) => !isLoopbackOnly(listeners, other));
  const portLabels = ports.map((other) => `${other}${isLoopbackOnly(listeners, other) ? ' (loopback only)' : ''}`);
  return {
    message: `${title} listens on port ${portLabels.join(', ')}, not on ${port}.`,
    fix: `${reachablePort ? '' : `${bindFix} `}Pass ${portFlag} ${reachablePort ?? ports[0]}, or configure it to listen on ${port}.`,
  };
}

async function rejectOnExit({ title, container, portFlag }: Omit<Service, 'port'>, event: string): Promise<never> {
  const { code, description } = await container.exit;
  const fix = code === 0 && portFlag === '--port' ? 'If it is a stdio server, test its image with --stdio.' : undefined;
  throw new DiagnosedError({
    message: `${title} ${description} before it ${event}.`,
    fix,
    log: container.log.getTail(),
  });
}

/** Waits until `service` listens beyond loopback, and returns those ports. After the timeout, loopback ports count. */
export async function detectPorts(
  runner: RunnerContainer,
  service: Omit<Service, 'port'>,
  timeoutSeconds: number,
): Promise<number[]> {
  const stopped = new AbortController();
  let listeners: Listener[] = [];
  const isReachable = async (): Promise<boolean> => {
    listeners = await listListeners(runner.group, runner, service.container.id);
    return listeners.some(({ loopback }) => !loopback);
  };
  const detected = waitUntil(isReachable, {
    intervalMs: 300,
    timeoutMs: timeoutSeconds * 1000,
    signal: stopped.signal,
  });
  await Promise.race([rejectOnExit(service, 'listened'), detected]).finally(() => stopped.abort());
  if (listeners.length === 0) throw new DiagnosedError(diagnoseClosedPort({ ...service, port: 0 }, [], timeoutSeconds));
  const reachable = listeners.filter(({ loopback }) => !loopback);
  return (reachable.length > 0 ? reachable : listeners).map(({ port }) => port);
}

/** Waits until `service` accepts connections from `runner`. Throws a `DiagnosedError`, immediately if it exits. */
export async function waitForPort(
  resources: ResourceGroup,
  runner: RunnerContainer,
  service: Service,
  timeoutSeconds: number,
): Promise<void> {
  const { container, host, port } = service;
  const exited = rejectOnExit(service, `listened on port ${port}`);
  const pollPort = async (): Promise<void> => {
    const deadline = Date.now() + timeoutSeconds * 1000;
    let listeners: Listener[] = [];
    let loopbackCount = 0;
    for (let index = 0; index <= LOOPBACK_OBSERVATION_COUNT; index++) {
      const isEarly = !service.isCopy && index < LOOPBACK_OBSERVATION_COUNT;
      const intervalMs = isEarly ? TIMEOUTS.socketInspectionMs : Number.POSITIVE_INFINITY;
      if (await runner.call('accepts', host, port, Math.min(intervalMs, deadline - Date.now()))) return;
      listeners = await listListeners(resources, runner, container.id);
      if (isLoopbackOnly(listeners, port)) loopbackCount++;
      if (loopbackCount === LOOPBACK_OBSERVATION_COUNT || Date.now() >= deadline) break;
    }
    if (!(await runner.call('accepts', host, port, 0))) {
      throw new DiagnosedError({
        ...diagnoseClosedPort(service, listeners, timeoutSeconds),
        log: container.log.getTail(),
      });
    }
  };
  await Promise.race([exited, pollPort()]);
}
