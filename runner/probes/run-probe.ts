import { noop } from 'es-toolkit';
import type { Attempt } from '../engine/retry-queue.js';
import type { ServerRun } from '../engine/server-run.js';
import { isFailureOrWarning } from '../model/check.js';
import { ProbeExecution, type ProbeExtras, type ProbeTask } from './probe-execution.js';

async function runAttempt(execution: ProbeExecution, { probe }: ProbeTask): Promise<Attempt> {
  const { http } = execution.context;
  const findings = await execution.runChecks().finally(() => http.close());
  const waitingIds = probe.checks.filter(({ getWaitMs }) => getWaitMs).map(({ id }) => id);
  const deadlineFailures = findings.filter((finding) => isFailureOrWarning(finding) && waitingIds.includes(finding.id));
  return { findings, exchanges: http.exchanges, deadlineFailures };
}

/** Another scenario may have caused any result of a passive wait but a pass. The probe then stays unfinished. */
async function recordPassiveWait(
  run: ServerRun,
  task: ProbeTask,
  execution: ProbeExecution,
  { findings }: Attempt,
): Promise<void> {
  const passiveIds = task.probe.checks.filter(({ endsPassively }) => endsPassively).map(({ id }) => id);
  if (findings.every(({ id, status }) => status === 'pass' || !passiveIds.includes(id)))
    await run.recordResult(task, findings);
  else execution.discardResults();
}

export async function runProbe(run: ServerRun, task: ProbeTask, extras: ProbeExtras): Promise<void> {
  const execution = new ProbeExecution(run, task, extras, false);
  const attempt = runAttempt(execution, task);
  const outcome = await Promise.race([attempt, execution.passive]);
  // A server with a session limit needs the sessions of this probe for the next stage.
  if (outcome === 'passive' && run.passiveWaits && run.throttle.concurrencyLimit === Number.POSITIVE_INFINITY) {
    // A rejection means that the run was aborted, which is reported elsewhere.
    run.passiveWaits.push(attempt.then((result) => recordPassiveWait(run, task, execution, result)).catch(noop));
    return;
  }
  const repeat = (): Promise<Attempt> => runAttempt(new ProbeExecution(run, task, extras, true), task);
  const record = ({ findings, exchanges }: Attempt): Promise<void> => run.recordResult(task, findings, exchanges);
  await run.retries.submit({ key: task, repeat, record }, await attempt);
}
