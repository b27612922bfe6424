import type { Executor } from '../engine/deployment.js';
import type { RunContext } from '../engine/run-context.js';
import { describeHandshakeResult, TargetError } from '../mcp/diagnosis.js';
import { TestbedError } from '../model/errors.js';
import type { AuthorizationJob } from '../model/oauth.js';
import { REVISIONS } from '../model/revision.js';
import { fetchHeaders } from '../suite/authorization/login.js';
import { createAuthorizationSource } from '../suite/authorization/source.js';
import { loadSuite } from '../suite/suite.js';

const UNAVAILABLE_STATUSES = [429, 502, 503, 504];

/** Runs the suite's authorization-server scenarios in this process, at every revision. */
export function createAuthorizationExecutor(job: AuthorizationJob, context: RunContext): Executor {
  return {
    async discoverTarget() {
      const { version, authorizationScenarios } = await loadSuite(context.settings);
      if (authorizationScenarios.length === 0) {
        throw new TestbedError(`Suite ${version} has no scenarios for an authorization server.`);
      }
      // The suite reports an unreachable server as invalid metadata, which a baseline could excuse.
      const { origin, pathname } = new URL(job.url);
      const url = new URL(`${origin}/.well-known/oauth-authorization-server${pathname.replace(/\/$/, '')}`);
      const fix = 'Check --url, and that the server is running. Trust a private CA with --ca-file.';
      const { status } = await fetchHeaders(url, {}, job, context).catch((error) => {
        throw new TargetError(`${origin} is unreachable: ${describeHandshakeResult({ isMcp: false, error })}.`, fix);
      });
      if (UNAVAILABLE_STATUSES.includes(status))
        throw new TargetError(`${origin} is unavailable: HTTP ${status}.`, fix);
      return { revisions: [...REVISIONS] };
    },
    async runScenarios(plan) {
      await createAuthorizationSource(await loadSuite(context.settings)).runScenarios(plan, { ...context, job });
    },
    reviewChecks: async (checks) => checks,
    [Symbol.asyncDispose]: async () => {},
  };
}
