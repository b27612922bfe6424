import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  createFailedCheck,
  createFleetReport,
  createMixedReport,
  createPassedCheck,
  createReport,
  dropsSession,
} from '../../test/support/reports.js';
import { renderTerminal } from './terminal.js';
import { renderFailures } from './terminal-failures.js';

const renderReport = (report, options = {}) =>
  renderTerminal(report, { color: false, width: 100, annotations: false, ...options });

test('a passing run shows the target, the versions, the matrix, the coverage notes and the verdict', () => {
  const checks = [
    createPassedCheck({ side: 'client' }),
    createPassedCheck(),
    createPassedCheck({ revision: '2025-03-26', scenario: 'probe/host' }),
    createPassedCheck({ revision: '2025-03-26', status: 'not-applicable' }),
  ];
  expect(renderReport(createReport(checks), { out: 'results' })).toMatchInlineSnapshot(`
    "✓ orders  pass   3 passed, 1 n/a

    orders (server): orders:dev · orders 1.4.0 · sha256:1f2e
    mcp-testbed 0.1.0 · suite 0.2.0-alpha.12 · suite client 1.32.3

      target  side    lane    revision    passed  failed  warned  skipped   n/a
    ✓ orders  server  direct  2025-03-26       1       0       0        0     1  probes only
    ✓ orders  server  direct  2025-11-25       1       0       0        0     0
    ✓ orders  client  direct  2025-11-25       1       0       0        0     0

    Not covered
      - No proxy was in front of the server.

    PASS  no gating failures
          3 passed, 1 n/a in 4.2 s
          results/report.html
    "
  `);
});

test('one failure at several revisions and on both lanes is shown once', () => {
  const checks = ['direct', 'proxy'].flatMap((lane) =>
    ['2025-11-25', '2025-06-18'].map((revision) =>
      createFailedCheck({ lane, revision, message: `Accepted at ${revision}.` }),
    ),
  );
  const text = renderReport(createReport(checks));
  expect(text.match(/Rerun/g)).toHaveLength(1);
  expect(text).toContain('orders · direct and proxy · 2025-06-18, 2025-11-25');
});

test('one check failing in two ways is shown twice', () => {
  const checks = [
    createFailedCheck({ message: 'HTTP 400' }),
    createFailedCheck({ revision: '2025-06-18', message: 'HTTP 500' }),
  ];
  expect(renderReport(createReport(checks))).toMatch(/HTTP 400.*HTTP 500/s);
});

test('run errors come first, then the proxy’s causes, and warnings after failures', () => {
  const checks = [
    createFailedCheck({ id: 'warned', status: 'warn', scenario: 'ping' }),
    createFailedCheck({ id: 'failed' }),
    createFailedCheck({ id: 'one', lane: 'proxy', layer: 'proxy', cause: dropsSession }),
    createFailedCheck({ id: 'unexplained', lane: 'proxy', layer: 'proxy' }),
    createFailedCheck({ id: 'two', lane: 'proxy', layer: 'proxy', cause: dropsSession }),
  ];
  const text = renderReport(createReport(checks, { errors: [{ message: 'The server exited.' }] }));
  expect(text).toMatch(/\nRun error.*drops Mcp-Session-Id \(2 checks\).*:one.*:two.*:unexplained.*:failed.*:warned/s);
});

test('a row with unfinished scenarios, or with only skipped checks, has no check mark', () => {
  const plan = [{ ...createPassedCheck(), state: 'unfinished' }].map(({ status, ...key }) => key);
  const text = renderReport(
    createReport([createPassedCheck(), createPassedCheck({ lane: 'proxy', status: 'skip' })], {
      plan,
      verdict: 'error',
    }),
  );
  expect(text).toMatch(/^\? orders +server .*1 scenario unfinished$/m);
  expect(text).not.toMatch(/✓ orders +server/);
});

test('failures of one scenario with one fix share its evidence', () => {
  const text = renderReport(
    createReport([createFailedCheck(), createFailedCheck({ id: 'foreign-origin-get', message: 'A GET was served.' })]),
  );
  expect(text.match(/Validate Origin/g)).toHaveLength(1);
  expect(text).toMatch(/With the same fix:\n.*foreign-origin-get\n.*\n.*A GET was served/);
});

test('200 failures fit a few screens, each fix is shown, and all are accounted for', () => {
  const checks = Array.from({ length: 200 }, (_, n) =>
    createFailedCheck({ scenario: `n${n}`, fix: `Advice ${Math.floor(n / 40)}` }),
  );
  const text = renderReport(createReport(checks));
  expect(text.split('\n').length).toBeLessThan(130);
  expect(text.match(/Advice \d/g)).toEqual([0, 1, 2, 3, 4].map((n) => `Advice ${n}`));
  expect(text).toMatch(/195 more, in full in the report files.*… and 165 more.*FAIL {2}200 gating failures/s);
});

test('the manual shows a failure as it is printed', () => {
  const [, shown] = /## A failure\n\n```text\n(.*?)```/s.exec(
    readFileSync(new URL('../../docs/reports.md', import.meta.url), 'utf8'),
  );
  expect(renderReport(createReport([createFailedCheck({ revision: '2025-06-18' }), createFailedCheck()]))).toContain(
    shown,
  );
});

test('color is used only when requested', () => {
  expect(renderReport(createMixedReport(), { color: true })).toContain('\u001b[31m');
  expect(renderReport(createMixedReport())).not.toContain('\u001b');
});

test('annotations are for what gates, and point at the file behind a gate problem', () => {
  const problems = [{ kind: 'stale', file: 'a,b.yml', line: 7, message: '100% stale\nRemove it.' }];
  const text = renderReport(
    createReport([createFailedCheck(), createFailedCheck({ id: 'x', gates: false })], { problems }),
    {
      annotations: true,
    },
  );
  expect(text.match(/^::.*/gm)).toEqual([
    expect.stringMatching(/^::error title=probe\/origin%3Aforeign-origin-post::.*got 200\.%0AFix: /),
    '::error title=Stale baseline entry (a%2Cb.yml%3A7),file=a%2Cb.yml,line=7::100%25 stale%0ARemove it.',
  ]);
});

test('an assertion’s message has what gates and nothing else', () => {
  const text = renderFailures(createMixedReport());
  expect(text).toMatch(/^mcp-testbed: FAIL, 6 gating failures.*probe\/origin.*Rerun.*Snapshot drift/s);
  expect(text).not.toContain('known');
});

test('a non-gating failure shows its location when the check also fails elsewhere', () => {
  const unscored = { scored: false, gates: false };
  const text = renderReport(
    createReport([
      createFailedCheck({ revision: '2025-06-18' }),
      createFailedCheck(unscored),
      createFailedCheck({ ...unscored, id: 'x' }),
    ]),
  );
  expect(text).toContain('- probe/origin:foreign-origin-post (orders · direct · 2025-11-25)  A POST');
  expect(text).toContain('- probe/origin:x  A POST');
});

test('32 targets fit in 80 lines, with a row for each, the fix once, and merged coverage notes last', () => {
  const report = createFleetReport();
  const lines = renderReport(report).split('\n');
  expect(lines.length).toBeLessThanOrEqual(80);
  expect(lines.slice(0, 32).map((line) => line.split(/ +/, 3).slice(1).join(' '))).toEqual([
    'crashing error',
    ...report.targets.slice(0, 30).map(({ name }) => `${name} fail`),
    'healthy pass',
  ]);
  const text = lines.slice(32).join('\n');
  expect(text.match(/Validate Origin/g)).toHaveLength(1);
  expect(text).toMatch(
    /DATABASE_URL.*30 targets \(service-1, .*Not covered\n {2}- Each of 30 targets.*The contracts of each of 30 targets.*\nERROR/s,
  );
});

test('a shortened log of a fleet keeps the error above a stack trace', () => {
  const frames = Array.from({ length: 9 }, (_, index) => `    at frame${index}`);
  const log = ['Error: Cannot find module', ...frames, '', 'Node.js v20'].join('\n');
  const report = createFleetReport();
  expect(renderReport({ ...report, errors: [{ ...report.errors[0], log }] })).toMatch(/Log +Error: Cannot find module/);
});

test('one fault is shown once, although the name of a target occurs in its message', () => {
  const text = renderReport(createReport(['a', 'foreign', 'stock'].map((target) => createFailedCheck({ target }))));
  expect(text.match(/^ *Fix|^ *.* · direct · .*/gm)).toEqual(['  a, foreign, stock · direct · 2025-11-25', '  Fix']);
});

test('a listed failure and a merged run error name their targets', () => {
  const checks = Array.from({ length: 12 }, (_, index) =>
    createFailedCheck({ target: 'stock', scenario: `n${index}` }),
  );
  const errors = ['a1', 'b1'].map((target) => ({ target, message: `Cannot start ${target}.` }));
  const text = renderReport(createReport(checks, { errors, targets: [] }));
  expect(text).toContain('n11:foreign-origin-post (stock)');
  expect(text.match(/^Run error.*/gm)).toEqual(['Run error (a1, b1)']);
});
