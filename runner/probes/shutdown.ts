import { setTimeout as sleep } from 'node:timers/promises';
import { raceSignal } from 'race-signal';
import type { Replica, ReplicaHttpClient } from '../engine/replica.js';
import type { HostContext, ScenarioSource } from '../engine/scenario-source.js';
import type { Finding } from '../model/check.js';
import { DiagnosedError } from '../model/errors.js';
import { buildSpecUrl } from '../model/revision.js';
import type { CheckDescription } from './probe.js';

const CHECK_ID = 'exits-on-stop-signal';
const SPEC_PATH = 'basic/lifecycle#shutdown';

export const SHUTDOWN_CHECKS: Omit<CheckDescription, 'fix'>[] = [
  {
    id: CHECK_ID,
    requirement: {
      level: 'MUST',
      summary: 'With a stream open, the container exits on its stop signal within `--stop-grace` seconds.',
      specPath: SPEC_PATH,
    },
  },
];

type Result = Omit<Finding, 'id'>;

/** Sends the stop signal, and returns the description of the exit if that happens within the grace period. */
export async function stopReplica(replica: Replica): Promise<string | undefined> {
  await replica.sendStopSignal();
  return Promise.race([replica.exited, sleep(replica.stopGraceSeconds * 1000, undefined, { ref: false })]);
}

export function describeIgnoredSignalFix({ runsInShell, stopSignal }: Replica): string {
  return runsInShell
    ? `PID 1 is a shell, which does not forward ${stopSignal}. Write CMD and ENTRYPOINT in exec form, as ["program", "argument"], and handle the signal in the server.`
    : `As PID 1, a process ignores every signal that it has no handler for. Handle ${stopSignal}, or put an init such as tini in the image's ENTRYPOINT.`;
}

/** Stops `replica` as an orchestrator would, while it has a stream open. */
async function checkStopSignal(replica: Replica): Promise<Result> {
  const { stopSignal, stopGraceSeconds } = replica;
  const http = replica.http as ReplicaHttpClient;
  await replica.waitUntilReady();
  const exchanges = await http.openStreams();
  const load = exchanges.length > 0 ? 'a stream open' : 'a client connected (the server offers no stream)';
  const exit = await stopReplica(replica);
  if (exit) return { status: 'pass', message: `With ${load}, the container ${exit} on ${stopSignal}.` };

  const summary = `With ${load}, the container was still running ${stopGraceSeconds} s after ${stopSignal}, so every deployment has to kill it.`;
  const failure = { status: 'fail', layer: 'container', exchanges, log: replica.readLog() } as const;
  if (!(await http.isListening())) {
    return {
      ...failure,
      message: `${summary} It had stopped listening, and was waiting for its connections to end.`,
      reason: { code: 'connections-left-open' },
      fix: `On ${stopSignal}, close the open streams and connections too: an MCP stream never ends by itself.`,
    };
  }
  return {
    ...failure,
    message: `${summary} It was still accepting connections: the signal is ignored.`,
    reason: { code: 'signal-ignored' },
    fix: describeIgnoredSignalFix(replica),
  };
}

async function checkShutdown({ deployment, target, emit }: HostContext): Promise<Result> {
  if (deployment.container?.transport !== 'http') {
    const message = 'A stdio server is stopped by closing its stdin, which probe/stdio checks.';
    return { status: 'not-applicable', message, reason: { code: 'transport', subject: 'http' } };
  }
  await using replica = await deployment.container.startReplica();
  try {
    return await checkStopSignal(replica);
  } catch (error) {
    if (!(error instanceof DiagnosedError)) throw error;
    const message = `A second copy of the container did not serve beside the first, so none was stopped. ${error.details.message}`;
    emit({ type: 'note', text: `The shutdown of ${target.name} is untested. ${message}` });
    return { status: 'skip', message, reason: { code: 'replica-unavailable' } };
  }
}

/** `probe/shutdown` runs on the host, because only the process that started a container can stop a copy of it. */
export const shutdownSource: ScenarioSource<HostContext> = {
  location: 'host',
  listScenarios: ({ isContainer }) =>
    isContainer
      ? [{ name: 'probe/shutdown', side: 'server', revisions: ['any'], scoredAt: ['any'], checkIds: [CHECK_ID] }]
      : [],
  async runScenarios(plan, context) {
    for (const key of plan) {
      const result = await raceSignal(checkShutdown(context), context.signal);
      const spec = buildSpecUrl('2025-11-25', SPEC_PATH);
      context.emit({ type: 'result', key, findings: [{ id: CHECK_ID, spec, ...result }] });
    }
  },
};
