import type { Executor } from '../../../runner/engine/deployment.js';
import type { RunContext } from '../../../runner/engine/run-context.js';
import { createAgent } from '../../../runner/mcp/agent.js';
import { Throttle } from '../../../runner/mcp/throttle.js';
import { TestbedError } from '../../../runner/model/errors.js';
import type { RunSettings, ServerJob } from '../../../runner/model/job.js';
import { TIMEOUTS } from '../../../runner/model/timeouts.js';
import type { RunnerContainer } from './runner-container.js';

export function rejectSuitePath({ suitePath }: RunSettings): void {
  if (!suitePath) return;
  throw new TestbedError(
    '--suite-path names a directory on this machine, which the runner container cannot read. Start the image with a published port, and use `mcp-testbed server --url`.',
  );
}

/** Forwards each call to a `ServerExecutor` in `runner`. `publishedUrl` is the server's URL for this process. */
export function createRemoteExecutor(
  runner: RunnerContainer,
  job: ServerJob,
  { signal, emit, settings, recoverServer }: RunContext,
  publishedUrl: string | undefined,
): Executor {
  rejectSuitePath(settings);
  signal.throwIfAborted();
  let removalTimer: NodeJS.Timeout | undefined;
  const abortRunner = (): void => {
    runner.call('abort').catch(() => {});
    removalTimer = setTimeout(() => runner.container.remove().catch(() => {}), settings.timeouts.runnerAbortMs);
  };
  signal.addEventListener('abort', abortRunner);
  runner.onEvent = emit;
  runner.recoverServer = recoverServer;

  return {
    discoverTarget: () => runner.call('discoverTarget', job, runner.group.secretValues),
    runScenarios: (plan) => runner.call('runScenarios', plan),
    reviewChecks: (checks) => runner.call('reviewChecks', checks),
    async getHostEndpoint() {
      if (!publishedUrl) {
        throw new TestbedError('A contract needs the container to publish its port: use withExposedPorts().');
      }
      const { path, ...address } = await runner.call('getAddress');
      const url = new URL(new URL(publishedUrl).origin + path);
      return { ...address, url, agent: createAgent(url), throttle: new Throttle(TIMEOUTS) };
    },
    async [Symbol.asyncDispose]() {
      signal.removeEventListener('abort', abortRunner);
      // A runner that has exited has already failed the call that was pending.
      await runner.call('closeExecutor').catch(() => {});
      clearTimeout(removalTimer);
      runner.onEvent = undefined;
    },
  };
}
