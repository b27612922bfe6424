import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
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
} from './support.js';

const TODO = '# owner: TODO  reason: TODO  review-by: TODO';

describe('--update', () => {
  test('adds a failure with placeholders that fail the gate until they are filled in', async () => {
    const { code, problems, readFile } = await applyGate([createFailedCheck()], {
      baseline: 'new/known.yml',
      update: true,
    });
    expect([code, problems]).toEqual([1, ['metadata new/known.yml 3']]);
    const text = readFile('new/known.yml');
    expect(text).toBe(formatServerList(TODO, `- ${ORIGIN}`));
    const repeated = await applyBaselineText(text, [createFailedCheck()], { update: true });
    expect([repeated.code, repeated.readFile('known.yml')]).toEqual([1, text]);
    expect((await applyBaselineText(text.replace(TODO, METADATA), [createFailedCheck()])).code).toBe(0);
  });

  test('removes stale entries, and preserves comments, order, line endings and the byte order mark', async () => {
    const retained = [METADATA, '- tools-list # later', '- probe/host'];
    const formatFile = (...lines: string[]) =>
      `\uFEFF# Ours\n${formatServerList(...lines)}\nclient: []\n`.replaceAll('\n', '\r\n');
    const { code, readFile } = await applyBaselineText(
      formatFile('# owner: @a  reason: b  review-by: 2999-01-01', '- ping', ...retained, `- ${ORIGIN}`),
      [createPassedOriginCheck(), createFailedCheck({ scenario: 'probe/host' })],
      { update: true },
    );
    expect([code, readFile('known.yml')]).toEqual([0, formatFile(...retained)]);
  });

  test('leaves a list that the official CLI can read when the last entry is removed', async () => {
    expect(
      (await applyBaselineText(formatServerList(METADATA, '- ping'), [], { update: true })).readFile('known.yml'),
    ).toBe('server: []\n');
  });

  test('does not renew an expired entry', async () => {
    const file = formatServerList(METADATA.replace('2999', '2020'), `- ${ORIGIN}`);
    const { code, readFile } = await applyBaselineText(file, [createFailedCheck()], { update: true });
    expect([code, readFile('known.yml')]).toEqual([1, file]);
  });

  test('names the revision or the lane when the same check passes elsewhere', async () => {
    const checks = [
      createPassedOriginCheck(),
      createFailedCheck({ revision: '2025-06-18' }),
      createPassedCheck({ lane: 'proxy', status: 'fail' }),
    ];
    const { readFile, gating } = await applyBaselineText('', checks, { update: true });
    expect(readFile('known.yml')).toBe(formatServerList(TODO, '- proxy/**/ping:ping', TODO, `- 2025-06-18/${ORIGIN}`));
    expect(gating).toEqual([]);
  });

  test('writes a file for each revision in a directory', async () => {
    const checks = [createFailedCheck(), createFailedCheck({ revision: 'any', scenario: 'probe/shutdown' })];
    const { cwd, gating } = await applyGate(checks, { baseline: 'known/', update: true });
    expect([readdirSync(`${cwd}/known`), gating]).toEqual([['2025-11-25.yml', 'any.yml'], []]);
  });

  test('changes nothing after a run that ended in error', async () => {
    const run = createRun([createPassedCheck(), createFailedCheck()], { errors: [{ message: 'The server exited.' }] });
    const { code, readFile, cwd } = await applyBaselineText(formatServerList('- ping'), run, {
      update: true,
      snapshot: 'seen.tsv',
    });
    expect([code, readFile('known.yml')]).toEqual([2, formatServerList('- ping')]);
    expect(readdirSync(cwd)).not.toContain('seen.tsv');
  });

  test('changes neither file when one cannot be written', async () => {
    const { code, output, readFile, cwd } = await applyBaselineText(formatServerList('- ping'), [], {
      update: true,
      snapshot: 'known.yml/s',
    });
    expect([code, readFile('known.yml')]).toEqual([2, formatServerList('- ping')]);
    expect(output).toContain('--update cannot write known.yml/s');
    expect(readdirSync(cwd).sort()).toEqual(['known.yml']);
  });

  test('is an error without a baseline or a snapshot', async () => {
    await expect(applyGate([], { update: true })).rejects.toMatchObject({
      name: 'TestbedError',
      message: expect.stringContaining('needs --baseline'),
    });
  });
});

describe('--update after a partial run', () => {
  const createTarget = (name, fields = {}) => ({ ...ORDERS, name, ...fields });
  const createSelection = (fields) => ({ revisions: [], only: [], skip: [], ...fields });
  const listEntries = ({ readFile }) => readFile('known.yml').match(/(?<=- ).*/g) ?? [];
  const twoRevisions = [{ ...ORDERS.offers[0], revision: '2025-06-18' }, ...ORDERS.offers];

  test.each([
    ['nothing', {}, {}, {}, ORIGIN],
    ['a revision by flag', { revisions: ['2025-11-25'] }, {}, {}, `2025-11-25/${ORIGIN}`],
    ['a revision by pattern', { skip: ['2025-06-18/**'] }, { offers: twoRevisions }, {}, `2025-11-25/${ORIGIN}`],
    ['a lane', { only: ['direct/**'] }, { proxy: 'nginx' }, {}, `direct/**/${ORIGIN}`],
    [
      'a lane and a revision',
      { only: ['direct/**'], revisions: ['2025-11-25'] },
      { proxy: 'nginx' },
      {},
      `direct/*/2025-11-25/${ORIGIN}`,
    ],
    [
      'a target',
      { only: ['orders/**'] },
      {},
      { targets: [{ name: 'orders' }, { name: 'payments' }] },
      `orders/**/${ORIGIN}`,
    ],
    [
      'the revision of testbed.yaml',
      { revisions: ['2025-11-25'] },
      {},
      { configuredTargets: [{ name: 'orders', revisions: ['2025-11-25'] }] },
      ORIGIN,
    ],
  ])('that selects %s writes an entry that matches only what ran', async (_, selection, target, options, expected) => {
    const run = createRun([createFailedCheck()], {
      selection: createSelection(selection),
      targets: [createTarget('orders', target)],
    });
    expect(listEntries(await applyBaselineText('', run, { update: true, ...options }))).toEqual([expected]);
  });

  test('names each target when several share the baseline, even if all fail', async () => {
    const names = ['orders', 'server'];
    const run = createRun(
      names.map((target) => createFailedCheck({ target })),
      { targets: names.map((name) => createTarget(name)) },
    );
    expect(listEntries(await applyBaselineText('', run, { update: true }))).toEqual([
      `orders/**/${ORIGIN}`,
      `server/direct/**/${ORIGIN}`,
    ]);
  });

  test('names the target when the baseline has an entry for another target', async () => {
    const updated = await applyBaselineText(formatServerList('- legacy/**/ping'), [createFailedCheck()], {
      update: true,
    });
    expect(listEntries(updated)).toEqual(['legacy/**/ping', `orders/**/${ORIGIN}`]);
  });

  test.each([
    ['--revision', { revisions: ['2025-11-25'] }, {}, []],
    ['--only', { only: ['orders/**'] }, { targets: [{ name: 'orders' }, { name: 'payments' }] }, []],
    [
      'a failed handshake',
      {},
      { reportOnly: ['probe/revisions'] },
      [createFailedCheck({ revision: '2025-06-18', scenario: 'probe/revisions', id: 'handshake' })],
    ],
  ])('removes only the entries that it covered completely despite %s', async (_, selection, options, checks) => {
    const run = createRun([createPassedOriginCheck(), ...checks], {
      selection: createSelection(selection),
      targets: [ORDERS],
    });
    const baseline = formatServerList(METADATA, `- ${ORIGIN}`, `- orders/**/2025-11-25/${ORIGIN}`);
    expect((await applyBaselineText(baseline, run, options)).problems).toEqual(['stale known.yml 4']);
    expect(listEntries(await applyBaselineText(baseline, run, { ...options, update: true }))).toEqual([ORIGIN]);
  });

  test('removes a stale entry when testbed.yaml pins the revision', async () => {
    const revisions = ['2025-11-25'];
    const run = createRun([createPassedOriginCheck()], {
      selection: createSelection({ revisions }),
      targets: [ORDERS],
    });
    const options = { update: true, configuredTargets: [{ name: 'orders', revisions }] };
    expect(listEntries(await applyBaselineText(formatServerList(`- ${ORIGIN}`), run, options))).toEqual([]);
  });
});
