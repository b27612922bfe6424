import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatServerList, runGateCli, writeFiles } from '../gate/support.js';
import { type Fixture, startFixture } from '../support/fixture.js';
import { runOfficialCli } from '../support/official.js';
import { startProduct } from '../support/servers/http.js';

const REBINDING = 'dns-rebinding-protection';
const REVISION = '2025-11-25';
let unguarded: Fixture;
beforeAll(async () => {
  unguarded = await startFixture({ ALLOWED_HOSTS: '*', ALLOWED_ORIGINS: '*' });
});
afterAll(() => unguarded.stop());

async function getExitCodes(url: string, scenario: string, entries: string[]) {
  const cwd = writeFiles({
    'known.yml': entries.length > 0 ? formatServerList(...entries.map((it) => `- ${it}`)) : 'server: []',
  });
  const file = join(cwd, 'known.yml');
  // testbed.yaml pins the revision, so the run is complete and entries can be stale.
  const settings = { revision: REVISION, only: [scenario], timeout: url === unguarded.url ? 60 : 5 };
  writeFiles({ 'testbed.yaml': JSON.stringify({ ...settings, targets: { fixture: { url } } }) }, cwd);
  const [official, testbed] = await Promise.all([
    runOfficialCli([
      'server',
      '--url',
      url,
      '--scenario',
      scenario,
      '--spec-version',
      REVISION,
      '--expected-failures',
      file,
    ]),
    runGateCli(cwd, ['--baseline', file]),
  ]);
  return { official: official.exitCode, testbed: testbed.code };
}

test.each([
  ['an unlisted failure', REBINDING, [], 1],
  ['a listed scenario', REBINDING, [REBINDING], 0],
  ['a listed check', REBINDING, [`${REBINDING}:localhost-host-rebinding-rejected`], 0],
  ['another check listed', REBINDING, [`${REBINDING}:localhost-host-valid-accepted`], 1],
  ['a stale scenario', 'ping', ['ping'], 1],
  ['a stale check', 'ping', ['ping:ping'], 1],
  ['an id that the scenario lacks', 'ping', ['ping:pong'], 0],
  ['an entry outside the run', 'ping', [REBINDING], 0],
])('the exit code equals that of --expected-failures for %s', async (_, scenario, entries, code) => {
  expect(await getExitCodes(unguarded.url, scenario, entries)).toEqual({ official: code, testbed: code });
});

test.each([
  ['an unknown scenario', 'ping', ['pnig'], { official: 0, testbed: 2 }],
  ['a glob', REBINDING, ['dns-*'], { official: 1, testbed: 0 }],
  [
    'a scenario listed whole and by id',
    REBINDING,
    [REBINDING, `${REBINDING}:localhost-host-rebinding-rejected`],
    { official: 1, testbed: 0 },
  ],
])('the exit code differs from that of --expected-failures for %s', async (_, scenario, entries, codes) => {
  expect(await getExitCodes(unguarded.url, scenario, entries)).toEqual(codes);
});

test('a listed scenario whose server is unreachable exits 2', async () => {
  await using unreachable = await startProduct({ front: (request) => void request.socket.destroy() });
  expect(await getExitCodes(unreachable.url, 'ping', ['ping'])).toEqual({ official: 0, testbed: 2 });
});
