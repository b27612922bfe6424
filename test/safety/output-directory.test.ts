import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { createScratchDirectory, runCli, startCli } from '../support/cli.js';
import { startProduct } from '../support/servers/http.js';

const product = await startProduct();
afterAll(product.close);

const selectOne = (url, scenario = 'probe/redirects') => [
  'server',
  '--url',
  url,
  '--revision',
  '2025-11-25',
  '--only',
  scenario,
];
const ARGS = selectOne(product.url);

function createDirectoryWith(path, content) {
  const cwd = createScratchDirectory();
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), content);
  return cwd;
}

test.each(['results/junit.xml', 'results/report.md', 'results/raw/notes.json', 'results/logs/server-server.log'])(
  "exits 2 before the run and keeps a user's %s",
  async (path) => {
    const cwd = createDirectoryWith(path, 'Notes on mcp-testbed');
    const { code, output } = await runCli(ARGS, { cwd });
    expect([code, readFileSync(join(cwd, path), 'utf8')]).toEqual([2, 'Notes on mcp-testbed']);
    expect(output).toContain(`${path} was not written by mcp-testbed`);
    expect(output).not.toContain('planned');
  },
);

test.each([
  ['report.html', 'private/page.html'],
  ['logs', 'private'],
])('exits 2 when results/%s is a symbolic link, and keeps its target', async (name, target) => {
  const cwd = createDirectoryWith('private/page.html', 'mine');
  mkdirSync(join(cwd, 'results'));
  symlinkSync(join(cwd, target), join(cwd, 'results', name));
  const { code, output } = await runCli(ARGS, { cwd });
  expect([code, readFileSync(join(cwd, 'private/page.html'), 'utf8')]).toEqual([2, 'mine']);
  expect(output).toContain(`results/${name} was not written`);
});

test('a usage error removes our earlier reports, and keeps one that the user has edited', async () => {
  const { cwd, out } = await runCli(ARGS);
  appendFileSync(join(out, 'report.md'), 'My conclusions.');
  expect((await runCli(['server', '--ulr', 'x'], { cwd })).code).toBe(2);
  expect(existsSync(join(out, 'junit.xml'))).toBe(false);
  expect(readFileSync(join(out, 'report.md'), 'utf8')).toContain('My conclusions.');
});

test('a usage error keeps a report.md that only mentions mcp-testbed', async () => {
  const cwd = createDirectoryWith('results/report.md', '# How we use mcp-testbed');
  expect((await runCli(['server', '--ulr', 'x'], { cwd })).code).toBe(2);
  expect(readFileSync(join(cwd, 'results/report.md'), 'utf8')).toBe('# How we use mcp-testbed');
});

test('with --out ., a log that was written since the last run survives the next one', async () => {
  const cwd = createScratchDirectory();
  mkdirSync(join(cwd, 'logs'));
  expect((await runCli([...ARGS, '--out', '.'], { cwd })).code).toBe(0);
  writeFileSync(join(cwd, 'logs/app.log'), 'started');
  const { code, output } = await runCli([...ARGS, '--out', '.'], { cwd });
  expect([code, readFileSync(join(cwd, 'logs/app.log'), 'utf8')]).toEqual([2, 'started']);
  expect(output).toContain('logs/app.log');
});

test.each([
  ['with its manifest', () => {}],
  ['without hidden files, as in a CI artifact', (out) => rmSync(join(out, '.mcp-testbed-manifest'))],
])('replaces the results of an earlier run %s, and keeps unrelated files', async (_name, modify) => {
  const { cwd, out } = await runCli(selectOne(product.url, 'ping'));
  const rawResult = join(out, 'raw/server/direct/server/2025-11-25/ping/checks.json');
  expect(existsSync(rawResult)).toBe(true);
  modify(out);
  const unrelated = ['coverage.xml', 'raw/.gitkeep'].map((path) => join(out, path));
  for (const file of unrelated) writeFileSync(file, '');
  expect((await runCli(ARGS, { cwd })).code).toBe(0);
  expect([rawResult, ...unrelated].map(existsSync)).toEqual([false, true, true]);
});

test('rejects a second run into a directory in use, and accepts one after the first was killed', async () => {
  let requestCount = 0;
  await using silent = await startProduct({ front: () => void requestCount++ });
  const cwd = createScratchDirectory();
  const first = startCli(selectOne(silent.url), { cwd });
  await vi.waitFor(() => expect(requestCount).toBeGreaterThan(0), { timeout: 60_000 });

  const second = await runCli(ARGS, { cwd });
  expect([second.code, second.report]).toEqual([2, undefined]);
  expect(second.output).toContain('Another run is writing to results');

  first.child.kill('SIGKILL');
  await first.done;
  expect((await runCli(ARGS, { cwd })).code).toBe(0);
});
