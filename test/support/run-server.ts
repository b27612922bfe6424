import type { Deployment, TargetConfig } from '../../runner/engine/deployment.js';
import { ServerExecutor } from '../../runner/execution/server-executor.js';
import { type TestRequest, testTargets } from '../../runner/execution/test-targets.js';
import type { ServerJob } from '../../runner/model/job.js';
import { Secrets } from '../../runner/model/secrets.js';

/** Tests one server through the engine, in this process, and returns the ungated result. */
export function runServer(job: ServerJob, request: Partial<TestRequest> = {}, deployment: Partial<Deployment> = {}) {
  const target: TargetConfig = {
    name: job.target,
    side: 'server',
    source: 'a test server',
    hasProxy: !!job.proxy,
    isContainer: false,
    contracts: [],
    deploy: async ({ logs }) => ({
      createExecutor: (context) => new ServerExecutor(job, context, { log: logs.getLog('server') }),
      [Symbol.asyncDispose]: async () => {},
      ...deployment,
    }),
  };
  return testTargets({ targets: [target], settings: job.settings, secrets: new Secrets(), ...request });
}
