import { setTimeout as sleep } from 'node:timers/promises';
import type { HandshakeOutcome, Replica, Restriction, ServerContainer } from '../engine/replica.js';
import type { ErrorDetails } from '../model/errors.js';
import { TIMEOUTS } from '../model/timeouts.js';
import { assertThat, NotApplicable, quoteValue } from './assertions.js';
import type { CheckDescription } from './probe.js';
import { describeIgnoredSignalFix, stopReplica } from './shutdown.js';

export interface ContainerContext {
  container: ServerContainer;
  /** Returns the shared copy that has no added restriction, once it serves. Throws `Skip` if it does not. */
  getReplica(): Promise<Replica>;
  /** Returns why the container does not serve under `restriction`, or undefined if it does. */
  findRestrictionError(restriction: Restriction): Promise<ErrorDetails | undefined>;
}

export interface ContainerCheck extends CheckDescription {
  restriction?: Restriction;
  /** It stops the shared copy, so it runs after the other checks that use that copy. */
  stopsReplica?: true;
  run(context: ContainerContext): Promise<void>;
}

const SECURITY_CONTEXT = 'https://kubernetes.io/docs/tasks/configure-pod-container/security-context/';
const POD_TERMINATION = 'https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination';

function requireTransport({ transport }: ServerContainer, expected: ServerContainer['transport']): void {
  if (transport !== expected)
    throw new NotApplicable('transport', `Applies only to the ${expected} transport.`, expected);
}

function describeOutcome({ status }: HandshakeOutcome): string {
  return status ? `HTTP ${status} without a result` : 'no response';
}

const healthcheck: ContainerCheck = {
  id: 'healthcheck',
  requirement: {
    level: 'MUST',
    summary: "The container's own HEALTHCHECK succeeds while the server answers MCP requests.",
    specPath: 'https://docs.docker.com/reference/dockerfile/#healthcheck',
  },
  fix: 'Use a command that exists in the image, and a port, path and Host that the server accepts.',
  async run({ container, getReplica }) {
    requireTransport(container, 'http');
    if (!container.hasHealthcheck) throw new NotApplicable('no-healthcheck', 'The container has no HEALTHCHECK.');
    const { exitCode, output } = await (await getReplica()).runHealthcheck();
    assertThat(exitCode === 0, {
      subject: 'The HEALTHCHECK command',
      expected: 'exit code 0',
      actual: exitCode === undefined ? 'no exit within its timeout' : `exit code ${exitCode}`,
      detail: output.trim() && `Its output: ${quoteValue(output.trim())}.`,
    });
  },
};

function defineRestrictionCheck(id: string, restriction: Restriction, condition: string, fix: string): ContainerCheck {
  return {
    id,
    restriction,
    requirement: { level: 'ADVISORY', summary: `The container serves ${condition}.`, specPath: SECURITY_CONTEXT },
    fix,
    async run({ findRestrictionError }) {
      const error = await findRestrictionError(restriction);
      assertThat(!error, {
        subject: `A container started ${condition}`,
        expected: 'an MCP response',
        actual: 'none',
        detail: error?.message,
        log: error?.log,
      });
    },
  };
}

const loopbackSidecar: ContainerCheck = {
  id: 'loopback-sidecar',
  requirement: {
    level: 'ADVISORY',
    summary: 'The server accepts its public Host on a loopback connection, as a sidecar proxy sends it.',
    specPath: 'https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/',
  },
  fix: 'Listen on 0.0.0.0, and validate Host against an allowlist that does not depend on the local address.',
  async run({ container, getReplica }) {
    requireTransport(container, 'http');
    const { publicHost = '' } = container;
    const replica = await getReplica();
    if (!(await replica.http?.sendHandshake(publicHost, 'network'))?.isServed) {
      throw new NotApplicable('no-public-host', 'The server accepts no known non-loopback Host. Pass --public-url.');
    }
    const outcome = (await replica.http?.sendHandshake(publicHost, 'loopback')) as HandshakeOutcome;
    assertThat(outcome.isServed, {
      subject: `A handshake to 127.0.0.1 with Host ${publicHost}`,
      expected: 'a result, as from the network',
      actual: describeOutcome(outcome),
      exchanges: outcome.exchanges,
    });
  },
};

const drainsRequests: ContainerCheck = {
  id: 'drains-requests',
  stopsReplica: true,
  requirement: {
    level: 'ADVISORY',
    summary: 'A request that is in flight at the stop signal completes.',
    specPath: POD_TERMINATION,
  },
  fix: 'On the stop signal, stop accepting connections, complete the open requests, and then close the streams and exit.',
  async run({ container, getReplica }) {
    requireTransport(container, 'http');
    const replica = await getReplica();
    const finishRequest = await replica.http?.startPartialRequest();
    await replica.sendStopSignal();
    await Promise.race([replica.exited, sleep(Math.min(TIMEOUTS.drainDelayMs, replica.stopGraceSeconds * 500))]);
    const outcome = (await finishRequest?.()) as HandshakeOutcome;
    assertThat(outcome.isServed, {
      subject: `A handshake whose body was incomplete at ${replica.stopSignal}`,
      expected: 'a result',
      actual: describeOutcome(outcome),
      exchanges: outcome.exchanges,
    });
  },
};

const stdioStopSignal: ContainerCheck = {
  id: 'stdio-stop-signal',
  stopsReplica: true,
  requirement: {
    level: 'ADVISORY',
    summary: 'A stdio container exits on its stop signal while stdin is open.',
    specPath: 'basic/lifecycle#stdio',
  },
  fix: 'Handle the stop signal, or put an init such as tini in the ENTRYPOINT.',
  async run({ container, getReplica }) {
    requireTransport(container, 'stdio');
    const replica = await getReplica();
    assertThat(await stopReplica(replica), {
      subject: `The container, ${replica.stopGraceSeconds} s after ${replica.stopSignal}`,
      expected: 'an exit',
      actual: 'a running process',
      fix: describeIgnoredSignalFix(replica),
    });
  },
};

export const CONTAINER_CHECKS: ContainerCheck[] = [
  healthcheck,
  defineRestrictionCheck(
    'read-only-filesystem',
    'read-only',
    'with a read-only root filesystem',
    'Write only to a volume or a tmpfs, and pass it with --volume or --tmpfs.',
  ),
  defineRestrictionCheck(
    'arbitrary-uid',
    'non-root',
    'under an arbitrary non-root UID',
    'Make its files readable by any user and its data directories writable by group 0, and require no passwd entry.',
  ),
  defineRestrictionCheck(
    'no-capabilities',
    'no-capabilities',
    'with all capabilities dropped',
    'Set USER and file ownership in the Dockerfile, instead of running chown or su at start-up.',
  ),
  loopbackSidecar,
  drainsRequests,
  stdioStopSignal,
];
