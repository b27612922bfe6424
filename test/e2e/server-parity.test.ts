import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRule } from '../../runner/suite/server/map-result.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture.js';
import { readRawResults, runOfficialCli } from '../support/official.js';

const listStatuses = (results) =>
  Object.fromEntries(
    Object.entries(results).map(([scenario, checks]) => [
      scenario,
      checks.filter(({ status }) => status !== 'INFO').map(({ id, status }) => `${id} ${status}`),
    ]),
  );

test.each([
  { server: 'passing', env: {}, revision: '2025-11-25', code: 0 },
  { server: 'passing', env: {}, revision: '2026-07-28', code: 0 },
  { server: 'failing', env: { ALLOWED_HOSTS: '*', ALLOWED_ORIGINS: '*' }, revision: '2025-11-25', code: 1 },
])(
  'raw results equal those of the unbundled official CLI: $server server, $revision',
  async ({ env, revision, code }) => {
    await using fixture = await startFixture(env);
    const officialDirectory = createScratchDirectory();
    await runOfficialCli(['server', '--url', fixture.url, '--requirements', revision, '-o', officialDirectory]);
    // The skills scenarios are in no requirement set.
    const ownRun = await runCli([
      'server',
      '--url',
      fixture.url,
      '--revision',
      revision,
      '--skip',
      'probe/*',
      '--skip',
      'sep-2640-*',
    ]);

    const officialResults = readRawResults(officialDirectory);
    expect(Object.keys(officialResults).length).toBeGreaterThan(30);
    expect(listStatuses(readRawResults(join(ownRun.out, 'raw/server/direct/server', revision)))).toEqual(
      listStatuses(officialResults),
    );
    expect(ownRun.code).toBe(code);
    const failed = Object.values(officialResults)
      .flat()
      .filter(({ status }) => status === 'FAILURE');
    expect(failed.map(({ id }) => id)).toEqual(code ? ['localhost-host-rebinding-rejected'] : []);
    for (const [scenario, checks] of Object.entries(officialResults)) {
      for (const { id, status } of checks)
        if (status !== 'INFO') expect(findRule(scenario, id), `${scenario}:${id}`).toBeDefined();
    }
  },
);
