import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createScratchDirectory } from '../../../test/support/cli.js';
import { createClientExecutor } from '../../execution/client-executor.js';
import { testTargets } from '../../execution/test-targets.js';
import { Secrets } from '../../model/secrets.js';
import { TIMEOUTS } from '../../model/timeouts.js';
import { DEFAULT_SUITE_VERSION } from '../../model/versions.js';
import { getDistPath } from '../../util/paths.js';

const runWorker = (worker, { out = createScratchDirectory(), hooks = {} } = {}) => {
  const selection = { revisions: ['2025-06-18'], only: [], skip: [] };
  const settings = {
    ...selection,
    suiteVersion: DEFAULT_SUITE_VERSION,
    timeouts: TIMEOUTS,
    timeout: 60,
    concurrency: 1,
    idle: 1,
  };
  const deploy = async () => ({
    createExecutor: (context) => createClientExecutor({ worker }, context),
    [Symbol.asyncDispose]: async () => {},
  });
  const targets = [{ name: 'it', side: 'client', source: worker, contracts: [], deploy }];
  return testTargets({ targets, settings, secrets: new Secrets(), outputDirectory: out, ...hooks });
};

test('reports the exit code and the output of a worker that crashes', async () => {
  const worker = join(createScratchDirectory(), 'worker.mjs');
  writeFileSync(worker, 'throw new Error("bad build")');
  const { errors, checks } = await runWorker(worker);
  expect(errors).toMatchObject([{ message: expect.stringMatching(/code 1/), log: expect.stringMatching(/bad build/) }]);
  expect(checks).not.toEqual([]);
  expect(checks.filter(({ status }) => status !== 'fail')).toEqual([]);
});

test('returns the results so far and the reason when the run is aborted', async () => {
  const controller = new AbortController();
  const onProgress = ({ type }) => type === 'finished' && controller.abort(new Error('Interrupted.'));
  const { errors, plan } = await runWorker(getDistPath('fixture-client.mjs'), {
    hooks: { onProgress, signal: controller.signal },
  });
  expect(errors).toEqual([{ message: 'Interrupted.' }]);
  expect(plan.map(({ state }) => state)).toEqual(['done', ...Array(4).fill('unfinished')]);
});

test('ends the run with the cause when the output directory cannot be written', async () => {
  const out = join(createScratchDirectory(), 'file');
  writeFileSync(out, '');
  const { errors, checks } = await runWorker(getDistPath('fixture-client.mjs'), { out });
  expect(errors).toMatchObject([{ message: expect.stringContaining('ENOTDIR') }]);
  expect(checks).toMatchObject([{ scenario: 'initialize', status: 'pass' }]);
});
