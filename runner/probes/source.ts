import type { ScenarioSource } from '../engine/scenario-source.js';
import type { ServerRun } from '../engine/server-run.js';
import { REVISIONS } from '../model/revision.js';
import { PROBES } from './index.js';
import { hasDeliberateWait, listCheckDescriptions, type Probe } from './probe.js';
import type { ProbeExtras } from './probe-execution.js';
import { runProbe } from './run-probe.js';

export const probeSource: ScenarioSource<ProbeExtras & { run: ServerRun }> = {
  location: 'network',
  listScenarios: () =>
    PROBES.map((probe) => {
      const revisions = probe.prerequisites?.once ? ['any' as const] : [...REVISIONS];
      const checkIds = listCheckDescriptions(probe).map(({ id }) => id);
      return { name: probe.name, side: 'server', revisions, scoredAt: revisions, checkIds, phase: probe.phase };
    }),
  async runScenarios(plan, { run, ...extras }) {
    const queue = run.scheduler.getQueue('probe', run.job.target);
    await run.waitForAll(
      plan.map((key) => {
        const probe = PROBES.find(({ name }) => name === key.scenario) as Probe;
        const start = (): Promise<void> =>
          run.queue.run(() => runProbe(run, { ...run.resolveScenario(key), probe }, extras));
        // The probes of a revision run in sequence on stdio, so that they can reuse a process.
        if (!('url' in run.job.server))
          return run.scheduler.getQueue('exclusive', `${run.job.target} at ${key.revision}`)(queue, start);
        // A probe that waits deliberately takes no slot of `queue`, so that its wait overlaps the other probes.
        return hasDeliberateWait(probe) && !run.isSerial ? start() : queue(start);
      }),
    );
  },
};
