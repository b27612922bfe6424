import { attempt } from 'es-toolkit';
import { raceSignal } from 'race-signal';
import type { Replica, Restriction } from '../../runner/engine/replica.js';
import { readLines } from '../../runner/io/lines.js';
import { isResponse, parseMessages } from '../../runner/mcp/json-rpc.js';
import { buildHandshakeRequest } from '../../runner/mcp/session.js';
import { DiagnosedError } from '../../runner/model/errors.js';
import type { Revision } from '../../runner/model/revision.js';
import type { Container, ContainerSpec } from './container.js';
import { runHealthcheck } from './healthcheck.js';
import { type Service, waitForPort } from './readiness.js';
import type { ResourceGroup } from './resource-group.js';
import { applyRestrictions } from './restrictions.js';
import { RunnerContainer } from './rpc/runner-container.js';

const DEFAULT_STOP_GRACE_SECONDS = 10;
/** A stdio server that lacks this revision still responds, with another revision or an error. */
const STDIO_HANDSHAKE_REVISION: Revision = '2025-11-25';

export interface ReplicaSpec {
  container: Omit<ContainerSpec, 'role'>;
  /** Absent for a stdio server. */
  http?: { runner: RunnerContainer; port: number };
  startupSeconds: number;
  stopGraceSeconds?: number;
}

type Transport = Pick<Replica, 'waitUntilReady' | 'http'>;

/** Whether `argv` runs `sh -c` without `exec`. An entrypoint script, as in the official Node image, may precede it. */
function isShellCommand(argv: string[]): boolean {
  const index = argv.findIndex((argument) => /(^|\/)(ba|da|a)?sh$/.test(argument));
  return index >= 0 && argv[index + 1] === '-c' && !/\bexec\s/.test(argv[index + 2] ?? '');
}

function connectStdio(container: Container, { startupSeconds }: ReplicaSpec): Transport {
  container.log.follow(container.stderr);
  const responded = new Promise<undefined>((resolve) =>
    readLines(container.stdout, (line) => attempt(() => parseMessages(line).some(isResponse) && resolve(undefined))),
  );
  return {
    async waitUntilReady() {
      container.stdin.write(`${JSON.stringify(buildHandshakeRequest(STDIO_HANDSHAKE_REVISION).body)}\n`);
      const exited = container.exit.then(({ description }) => `${description} before it responded`);
      const failure = await raceSignal(
        Promise.race([responded, exited]),
        AbortSignal.timeout(startupSeconds * 1000),
      ).catch(() => `did not respond within ${startupSeconds} s`);
      if (failure) throw new DiagnosedError({ message: `The container ${failure}.`, log: container.log.getTail() });
    },
  };
}

async function connectHttp(
  group: ResourceGroup,
  container: Container,
  spec: Required<ReplicaSpec>,
): Promise<Transport> {
  const { runner, port } = spec.http;
  const timeoutMs = spec.startupSeconds * 1000;
  // A container that has already exited has no address.
  const host = (await container.getAddresses()).ip || 'exited.invalid';
  const service: Service = { title: 'The container', container, host, port, portFlag: '--port', isCopy: true };
  const exited = container.exit.then(({ description }) => {
    throw new DiagnosedError({ message: `The container ${description}.` });
  });
  exited.catch(() => {});
  return {
    async waitUntilReady() {
      await waitForPort(group, runner, service, spec.startupSeconds);
      await Promise.race([exited, runner.call('waitForHandshake', host, timeoutMs)]);
    },
    http: {
      isListening: () => runner.call('accepts', host, port, 0),
      openStreams: () => Promise.race([exited, runner.call('openStreams', host, timeoutMs)]),
      async sendHandshake(hostHeader, source) {
        const request = await runner.call('getHandshakeSettings');
        if (source === 'network') return runner.call('sendHandshake', { ...request, host: hostHeader }, host);
        const sidecar = await RunnerContainer.start(group, runner.image, `container:${container.id}`, {
          role: 'sidecar',
        });
        const outcome = await sidecar.call('sendHandshake', { ...request, host: hostHeader }, '127.0.0.1');
        await sidecar.container.remove();
        return outcome;
      },
      async startPartialRequest() {
        await runner.call('startPartialRequest', host);
        return () => runner.call('finishPartialRequest', host);
      },
    },
  };
}

/** Starts a disposable copy of the server, with `restrictions` added to `spec`. */
export async function startReplica(
  group: ResourceGroup,
  spec: ReplicaSpec,
  restrictions: Restriction[] = [],
): Promise<Replica> {
  const { http, startupSeconds, stopGraceSeconds = DEFAULT_STOP_GRACE_SECONDS } = spec;
  const role = ['replica', ...restrictions].join('-');
  const container = await group.startContainer({ ...applyRestrictions(spec.container, restrictions), role });
  const transport = http
    ? await connectHttp(group, container, { ...spec, http, stopGraceSeconds })
    : connectStdio(container, spec);
  const { Config, Path, Args } = await container.inspect();
  const stopSignal = (Config as { StopSignal?: string }).StopSignal || 'SIGTERM';
  return {
    ...transport,
    exited: container.exit.then(({ description }) => description),
    stopSignal,
    stopGraceSeconds,
    runsInShell: isShellCommand([Path, ...Args]),
    runHealthcheck: () => runHealthcheck(container, startupSeconds),
    sendStopSignal: () => container.sendSignal(stopSignal),
    readLog: () => container.log.getTail(),
    // The group waits for the removal, and reports its failure.
    [Symbol.asyncDispose]: async () => void container.remove().catch(() => {}),
  };
}
