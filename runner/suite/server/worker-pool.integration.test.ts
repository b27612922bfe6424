import { afterEach, expect, it } from 'vitest';
import { startSpecServer } from '../../../test/support/spec-server/http.js';
import { TIMEOUTS } from '../../model/timeouts.js';
import { SUITE_VERSIONS } from '../../model/versions.js';
import { loadSuite } from '../suite.js';
import { launchServerBatch, stopIdleWorkers } from './worker-pool.js';

// On a loaded machine, a worker that is late to become idle would be stopped.
TIMEOUTS.suiteIdleMs = 60_000;
afterEach(stopIdleWorkers);

async function runScenario(suiteVersion, scenario, behavior = {}) {
  const server = await startSpecServer(behavior);
  const batch = { side: 'server', revision: '2025-11-25', scenarios: [scenario] };
  const suiteProcess = launchServerBatch(await loadSuite({ suiteVersion }), batch, server.url);
  suiteProcess.stdout.resume();
  await suiteProcess.ended;
  const checks = await suiteProcess.readChecks(scenario);
  server.close();
  await suiteProcess.dispose();
  return { child: suiteProcess.child, status: checks.find(({ id }) => id === scenario).status };
}

it.each(SUITE_VERSIONS)('runs batches of suite %s in one process, with independent results', async (version) => {
  const onHttp = ({ message }, next) => (message?.method === 'ping' ? { status: 500 } : next());
  const failed = await runScenario(version, 'ping', { onHttp });
  const passed = await runScenario(version, 'ping');
  expect([failed.status, passed.status]).toEqual(['FAILURE', 'SUCCESS']);
  expect(passed.child).toBe(failed.child);
  await stopIdleWorkers();
  expect(passed.child.signalCode).toBe('SIGTERM');
});
