import { describe, expect, test } from 'vitest';
import { parseBaseline } from '../../runner/gate/baseline/parse.js';
import { createFailedCheck, createPassedCheck } from '../support/reports.js';
import {
  applyBaselineText,
  applyGate,
  createPassedOriginCheck,
  createRun,
  formatServerList,
  METADATA,
  ORDERS,
  ORIGIN,
  runGateCli,
  writeFiles,
} from './support.js';

const warned = createFailedCheck({ status: 'warn' });
const unscored = createFailedCheck({ scored: false });
const upcoming = createFailedCheck({ revision: '2026-07-28' });

const runReportCommand = (args, files = {}) =>
  runGateCli(
    writeFiles({
      ...files,
      'stored/report.json': JSON.stringify(createRun([createPassedCheck(), createFailedCheck()])),
    }),
    ['report', 'stored', ...args],
  );

describe('without a baseline', () => {
  test.each([
    ['a failure gates', createFailedCheck(), {}, 1],
    ['a warning gates', warned, {}, 1],
    ['a warning does not gate under --fail-on fail', warned, { failOn: 'fail' }, 0],
    ['a failure gates under --fail-on fail', createFailedCheck(), { failOn: 'fail' }, 1],
    ['an unscored failure does not gate', unscored, {}, 0],
    ['an unscored failure gates under --gate all', unscored, { gate: 'all' }, 1],
    ['an unscored failure gates when its layer is proxy', { ...unscored, lane: 'proxy', layer: 'proxy' }, {}, 1],
    ['a failure that matches --report-only does not gate', upcoming, { reportOnly: ['2026-07-28/**'] }, 0],
    ['a failure outside --report-only gates', createFailedCheck(), { reportOnly: ['2026-07-28/**'] }, 1],
    ['a failure that an earlier gate expected gates', createFailedCheck({ expected: true, gates: false }), {}, 1],
  ])('%s', async (_, check, options, code) => {
    expect((await applyGate([check], options)).code).toBe(code);
  });

  test('a --report-only pattern that matches no scenario exits 2', async () => {
    expect((await runReportCommand(['--report-only', 'probe/orign'])).code).toBe(2);
  });
});

describe('an entry', () => {
  test.each(['probe/origin', ORIGIN, 'probe/*:foreign-*', 'orders/direct/**', '2025-11-25/probe/origin'])(
    '%s covers a failure',
    async (entry) => {
      const { code, report } = await applyBaselineText(formatServerList(`- ${entry}`), [createFailedCheck()]);
      expect([code, report.checks.map(({ expected }) => expected)]).toEqual([0, [false, true]]);
    },
  );

  test.each(['probe/host', 'probe/origin:null-origin', 'proxy/**', '2025-06-18/probe/origin', 'other/**'])(
    '%s does not cover the failure, and is not stale because it matches no check',
    async (entry) => {
      const { code, gating, problems } = await applyBaselineText(formatServerList(`- ${entry}`), [createFailedCheck()]);
      expect([code, gating, problems]).toEqual([1, [`orders/direct/server/2025-11-25/${ORIGIN}`], []]);
    },
  );

  test('covers nothing on the other side', async () => {
    expect((await applyBaselineText("client:\n  - '**'\n", [createFailedCheck()])).code).toBe(1);
  });

  test('in a directory covers only the revision of its file', async () => {
    const files = { 'known/2025-11-25.yml': formatServerList(`- ${ORIGIN}`), 'known/README.md': 'Notes' };
    const { gating } = await applyGate([createFailedCheck(), upcoming], { baseline: 'known' }, files);
    expect(gating).toEqual([`orders/direct/server/2026-07-28/${ORIGIN}`]);
  });

  test.each([
    ['an error', createRun([createFailedCheck()], { errors: [{ message: 'The server exited.' }] })],
    [
      'a scenario with no result',
      createRun([createFailedCheck()], { plan: [{ ...createPassedCheck(), state: 'unfinished' }] }),
    ],
    ['an empty plan', createRun([])],
    ['a run in which nothing applied', createRun([createPassedCheck({ status: 'not-applicable' })])],
  ])('does not prevent exit 2 for %s', async (_, run) => {
    const { code, report } = await applyBaselineText(formatServerList("- '**'"), run);
    expect([code, report.verdict]).toEqual([2, 'error']);
  });
});

describe('a stale entry', () => {
  test.each([ORIGIN, 'probe/origin', 'probe/*', 'probe/origin:scenario'])('%s fails, with its line', async (entry) => {
    const { code, problems, output } = await applyBaselineText(formatServerList(`- ${entry}`), [
      createPassedOriginCheck(),
    ]);
    expect([code, problems]).toEqual([1, ['stale known.yml 2']]);
    expect(output).toContain('no longer fails');
  });

  test.each([
    ['still fails at another revision', [createPassedOriginCheck(), upcoming], {}],
    ['still fails on the other lane', [createPassedOriginCheck(), createFailedCheck({ lane: 'proxy' })], {}],
    ['still warns, even under --fail-on fail', [warned], { failOn: 'fail' }],
    ['does not apply', [createPassedOriginCheck({ status: 'not-applicable' })], {}],
    ['was skipped', [createPassedOriginCheck({ status: 'skip' })], {}],
    ['passes under --report-only', [createPassedOriginCheck()], { reportOnly: ['probe/*'] }],
  ])('is not reported for an entry that %s', async (_, checks, options) => {
    expect((await applyBaselineText(formatServerList(`- ${ORIGIN}`), checks, options)).code).toBe(0);
  });

  test('is reported for probe/revisions:spoken once the revision is supported', async () => {
    const checks = [createPassedCheck({ scenario: 'probe/revisions', id: 'handshake' })];
    expect((await applyBaselineText(formatServerList('- probe/revisions:spoken'), checks)).problems).toEqual([
      'stale known.yml 2',
    ]);
  });

  test('is not reported when --skip excludes some of its checks', async () => {
    const selection = { revisions: [], only: [], skip: ['probe/origin:null-*'] };
    const { code, report } = await applyBaselineText(
      formatServerList('- probe/origin'),
      createRun([createPassedOriginCheck()], { selection, targets: [ORDERS] }),
    );
    expect([code, report.notices]).toEqual([
      0,
      expect.arrayContaining([
        expect.stringContaining('did not cover all of orders/direct/server/2025-11-25/probe/origin'),
      ]),
    ]);
  });

  test.each([[createFailedCheck()], [createPassedOriginCheck()]])(
    'is not reported for a flaky entry (%#)',
    async (check) => {
      const { code, report } = await applyBaselineText(formatServerList(`${METADATA}  flaky: true`, `- ${ORIGIN}`), [
        check,
      ]);
      expect([code, report.checks[1].flaky]).toEqual([0, true]);
    },
  );
});

describe('metadata', () => {
  const failures = [createFailedCheck(), createFailedCheck({ scenario: 'probe/host' })];

  test('in one comment covers the entries below it', async () => {
    const { code, report } = await applyBaselineText(
      formatServerList(METADATA, '- probe/origin', '- probe/host'),
      failures,
    );
    expect([code, report.notices]).toEqual([0, []]);
  });

  test('on one entry is required on all, and each problem names its line', async () => {
    const file = formatServerList('- tools-list', METADATA, '- probe/origin', '# owner: @ops', '- probe/host');
    const { code, problems, output } = await applyBaselineText(file, failures);
    expect([code, problems]).toEqual([1, ['metadata known.yml 2', 'metadata known.yml 6']]);
    expect(output).toContain('probe/host needs reason and review-by');
  });

  test('may be absent, with a notice, unless testbed.yaml requires it', async () => {
    const files = { 'known.yml': formatServerList('- probe/origin') };
    const plain = await applyGate([createFailedCheck()], { baseline: 'known.yml' }, files);
    expect([plain.code, plain.output]).toEqual([0, expect.stringContaining('known.yml has no owner')]);
    const strict = await runReportCommand([], {
      ...files,
      'testbed.yaml': 'baseline: known.yml\nrequireMetadata: true',
    });
    expect([strict.code, strict.problems]).toEqual([1, ['metadata known.yml 2']]);
  });

  test.each([
    ['# owner: @a  reason: b  review-by: 2020-01-31', '- probe/origin'],
    ['# owner: @a  reason: b  review-by: 2020-01-31  flaky: true', '- probe/origin'],
    ['# owner: @a  reason: b  review-by: 2020-01-31', '- tools-list # not in this run'],
    ['# Owner: @a, Reason: b, Review by: 31 January 2020', '- probe/origin'],
    ['# See the ticket, review-by: 2020-01-31', '- probe/origin'],
    [METADATA, '- probe/origin # review-by: 2020-01-31'],
  ])('with a past review-by date fails: %s %s', async (...lines) => {
    const { code, problems } = await applyBaselineText(formatServerList(...lines), [createFailedCheck()]);
    expect([code, problems]).toEqual([1, expect.arrayContaining(['lapsed known.yml 3'])]);
  });
});

describe('an invalid file is an error that names the line', () => {
  test.each([
    [
      formatServerList('- ping', '- tools-lst'),
      /known.yml:3: tools-lst matches no known scenario. Did you mean tools-list\?/,
    ],
    [formatServerList('- sse-retry'), /known.yml:2: sse-retry is a client scenario/],
    [
      formatServerList('- scenario: ping', '  owner: me'),
      /known.yml:2: An entry must be a string, not a map. Write "- ping"/,
    ],
  ])('%j', async (text, message) => {
    await expect(applyBaselineText(text, [createFailedCheck()])).rejects.toMatchObject({
      name: 'TestbedError',
      message: expect.stringMatching(message),
    });
  });

  test.each([
    [formatServerList('- ping: ping'), /known.yml:2: .* Write "- ping:ping"/],
    [formatServerList('- */ping'), /known.yml:2: .* needs quotes/],
    [formatServerList('# review-by: 01/02/2030', '- ping'), /known.yml:2: .* is ambiguous: 2030-02-01 or 2030-01-02/],
    [formatServerList('# review-by: 2030-02-30', '- ping'), /known.yml:2: .* is not a valid date/],
    [formatServerList('# flaky: often', '- ping'), /known.yml:2: flaky "often" must be true or false/],
    ['servers:\n  - ping', /known.yml:1: Unknown key servers. Did you mean server\?/],
    ['server: ping', /known.yml:1: server must be a list/],
    ['- ping', /known.yml:1: Expected a map with the keys server and client/],
  ])('%j', (text, message) => {
    expect(() => parseBaseline(text, 'known.yml')).toThrow(message);
  });

  test.each([
    [{}, 'known: it does not exist'],
    [{ 'known/latest.yml': '' }, 'latest.yml is not named for a revision'],
  ])('a missing or misnamed file exits 2: %j', async (files, message) => {
    const { code, output } = await runReportCommand(['--baseline', 'known'], files);
    expect([code, output]).toEqual([2, expect.stringContaining(message)]);
  });
});
