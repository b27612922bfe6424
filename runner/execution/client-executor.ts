import type { Executor } from '../engine/deployment.js';
import type { RunContext } from '../engine/run-context.js';
import { REVISIONS } from '../model/revision.js';
import { type ClientProgram, createClientSuiteSource } from '../suite/client/source.js';
import { loadSuite } from '../suite/suite.js';

/** Runs the suite's client scenarios in this process. A client has no discovery: it is tested at every revision. */
export function createClientExecutor(client: ClientProgram, context: RunContext): Executor {
  return {
    discoverTarget: async () => ({ revisions: [...REVISIONS] }),
    async runScenarios(plan) {
      await createClientSuiteSource(await loadSuite(context.settings)).runScenarios(plan, { ...context, client });
    },
    reviewChecks: async (checks) => checks,
    [Symbol.asyncDispose]: async () => {},
  };
}
