import { existsSync, linkSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatServerList, METADATA, runGateCli, writeFiles } from '../gate/support.js';
import { startProduct } from '../support/servers/http.js';

const POST = 'probe/origin:foreign-origin-post';

const formatConfig = (urls: Record<string, string>, settings: object) =>
  JSON.stringify({
    revision: '2025-11-25',
    ...settings,
    targets: Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url }])),
  });

test('--update for one target writes no entry that matches another target', async () => {
  await using server = await startProduct({ fault: 'origin-any' });
  const config = formatConfig({ legacy: server.url, payments: server.url }, { baseline: 'known.yml', only: POST });
  const cwd = writeFiles({ 'testbed.yaml': config });
  const { readFile } = await runGateCli(cwd, ['--update', '--only', 'legacy/**/probe/origin']);
  writeFiles({ 'known.yml': readFile('known.yml').replace(/#.*/g, METADATA) }, cwd);
  const { code, gating } = await runGateCli(cwd, []);
  expect([code, gating]).toEqual([1, [`payments/direct/server/2025-11-25/${POST}`]]);
});

test('--update --revision writes no entry that matches another revision', async () => {
  await using server = await startProduct({ fault: 'origin-any' });
  const cwd = writeFiles({});
  const args = ['server', '--url', server.url, '--only', POST, '--baseline', 'known.yml'];
  await runGateCli(cwd, [...args, '--update', '--revision', '2025-06-18']);
  const { gating } = await runGateCli(cwd, [...args, '--revision', '2025-11-25']);
  expect(gating).toEqual([`server/direct/server/2025-11-25/${POST}`]);
});

test('--update --revision preserves an entry that may still fail at another revision', async () => {
  await using server = await startProduct({ fault: 'origin-400' });
  const baseline = formatServerList(METADATA, '- probe/origin');
  const cwd = writeFiles({ 'known.yml': baseline });
  const args = ['server', '--url', server.url, '--only', 'probe/origin', '--baseline', 'known.yml'];
  expect((await runGateCli(cwd, [...args, '--revision', '2025-06-18'])).code).toBe(0);
  const { readFile } = await runGateCli(cwd, [...args, '--revision', '2025-06-18', '--update']);
  expect(readFile('known.yml')).toBe(baseline);
});

test('a target that is removed from testbed.yaml is snapshot drift', async () => {
  await using server = await startProduct();
  const settings = { snapshot: 'seen.tsv', only: POST };
  const cwd = writeFiles({ 'testbed.yaml': formatConfig({ legacy: server.url, payments: server.url }, settings) });
  expect((await runGateCli(cwd, ['--update'])).code).toBe(0);
  writeFiles({ 'testbed.yaml': formatConfig({ payments: server.url }, settings) }, cwd);
  const { code, report } = await runGateCli(cwd, []);
  expect([code, report.problems]).toMatchObject([
    1,
    [{ kind: 'snapshot', message: expect.stringMatching(/^- legacy\//m) }],
  ]);
});

describe('a baseline or snapshot that would be overwritten exits 2 before the run', () => {
  test.each([
    ['the same path', 'known.yml', './known.yml', 'are the same file'],
    ['the same new path', 'new.yml', 'new.yml', 'are the same file'],
    ['a symlink', 'known.yml', 'symlink', 'are the same file'],
    ['a dangling symlink', 'new.yml', 'dangling', 'are the same file'],
    ['a hard link', 'known.yml', 'hard-link', 'are the same file'],
    ['a file of the baseline directory', 'baselines', 'baselines/any.yml', 'would be read as a file of --baseline'],
    ['a report file', 'known.yml', 'results/report.md', 'would be overwritten by the results'],
    ['a path in logs/ through a symlink', 'output/logs/known.yml', 'seen.tsv', 'would be overwritten by the results'],
  ])('%s', async (_, baseline, snapshot, message) => {
    let requestCount = 0;
    await using server = await startProduct({ front: (_request, _response, next) => next(void requestCount++) });
    const cwd = writeFiles({ 'known.yml': '' });
    mkdirSync(join(cwd, 'baselines'));
    symlinkSync('known.yml', join(cwd, 'symlink'));
    symlinkSync('new.yml', join(cwd, 'dangling'));
    symlinkSync('results', join(cwd, 'output'));
    linkSync(join(cwd, 'known.yml'), join(cwd, 'hard-link'));
    const args = ['server', '--url', server.url, '--only', POST, '--baseline', baseline, '--snapshot', snapshot];
    const { code, output, readFile } = await runGateCli(cwd, [...args, '--update']);
    expect([code, output, requestCount]).toEqual([2, expect.stringContaining(message), 0]);
    expect([readFile('known.yml'), existsSync(join(cwd, 'new.yml'))]).toEqual(['', false]);
  });
});
