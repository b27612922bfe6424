import type { Check } from '../../runner/model/check.js';
import { REVISIONS } from '../../runner/model/revision.js';
import type { Report } from '../../runner/model/run-result.js';

export const createPassedCheck = (fields: Partial<Check> = {}): Check => ({
  target: 'orders',
  lane: 'direct',
  side: 'server',
  revision: '2025-11-25',
  scenario: 'ping',
  id: 'ping',
  status: 'pass',
  message: 'The server answers ping.',
  scored: true,
  expected: false,
  ...fields,
});

export const createFailedCheck = (fields: Partial<Check> = {}) =>
  createPassedCheck({
    scenario: 'probe/origin',
    id: 'foreign-origin-post',
    status: 'fail',
    gates: true,
    layer: 'server',
    message: 'A POST with a foreign Origin got 200.',
    reason: { code: 'unexpected-response', expected: 'HTTP 403', actual: 'HTTP 200' },
    spec: 'https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning',
    fix: 'Validate Origin as well as Host.',
    rerun: "mcp-testbed server --only 'probe/origin:foreign-origin-post'",
    log: 'listening on 3000',
    exchanges: [
      {
        request: { method: 'POST', path: '/mcp', headers: { Origin: 'https://evil.example' }, body: '{"id":1}' },
        response: { status: 200, headers: { 'Content-Type': 'application/json' }, body: '{"result":{}}' },
      },
    ],
    ...fields,
  });

export const createReport = (checks: Check[], fields: Partial<Report> = {}): Report => ({
  schemaVersion: 1,
  verdict: fields.errors?.length ? 'error' : fields.problems?.length || checks.some((c) => c.gates) ? 'fail' : 'pass',
  checks,
  errors: [],
  plan: [],
  targets: [
    {
      name: 'orders',
      side: 'server',
      source: 'orders:dev',
      implementation: 'orders 1.4.0',
      digest: 'sha256:1f2e',
      offers: [],
    },
  ],
  notCovered: ['No proxy was in front of the server.'],
  versions: { 'mcp-testbed': '0.1.0', suite: '0.2.0-alpha.12', 'suite client': '1.32.3' },
  problems: [],
  notices: [],
  startedAt: '2027-01-05T08:00:00.000Z',
  durationMs: 4200,
  selection: { revisions: [], only: [], skip: [] },
  ...fields,
});

export const dropsSession = { summary: 'the proxy drops Mcp-Session-Id', fix: 'Remove proxy_hide_header.' };

/** Returns a failing report with every status, non-gating reason and section. */
export const createMixedReport = () =>
  createReport(
    [
      ...REVISIONS.flatMap((revision) => [
        createFailedCheck({ revision }),
        createPassedCheck({ revision, scenario: 'probe/host' }),
      ]),
      createPassedCheck(),
      ...['ping', 'tools-list'].map((scenario) =>
        createFailedCheck({
          lane: 'proxy',
          layer: 'proxy',
          scenario,
          id: scenario,
          message: 'HTTP 400',
          cause: dropsSession,
        }),
      ),
      createFailedCheck({
        scenario: 'logging-set-level',
        id: 'level',
        status: 'warn',
        message: 'The level was ignored.',
      }),
      createFailedCheck({ scenario: 'known', gates: false, expected: true, fix: 'An expected fix.' }),
      createFailedCheck({ scenario: 'racy', gates: false, expected: true, flaky: true }),
      createFailedCheck({ scenario: 'advice', gates: false, scored: false, status: 'warn' }),
      createFailedCheck({ scenario: 'upcoming', gates: false }),
      createPassedCheck({ scenario: 'prompts-list', status: 'not-applicable', message: 'No prompts are declared.' }),
      createPassedCheck({ scenario: 'caching', status: 'skip', message: 'The scenario checked nothing.' }),
    ],
    {
      problems: [{ kind: 'snapshot', file: 'snapshot.tsv', message: 'One line differs:\n- ping pass\n+ ping fail' }],
      notices: ['The baseline has no metadata.'],
    },
  );

/** Returns a report with `text` in every field that a server, a client or a file controls. */
export const createReportWithMessage = (text: string) => {
  const http = { headers: { [text]: text }, body: text };
  const exchanges = [
    { request: { method: text, path: text, ...http }, response: { status: 500, ...http }, error: text },
  ];
  const fields = {
    target: text,
    scenario: text,
    id: text,
    message: text,
    fix: text,
    spec: text,
    rerun: text,
    log: text,
  };
  return createReport(
    [
      createFailedCheck({ ...fields, exchanges }),
      createFailedCheck({ ...fields, lane: 'proxy', layer: 'proxy', cause: { summary: text, fix: text } }),
      createFailedCheck({ ...fields, revision: 'any', gates: false, expected: true }),
      createPassedCheck({ ...fields, status: 'skip' }),
    ],
    {
      errors: [{ target: text, message: text, fix: text, log: text }],
      problems: [{ kind: 'stale', message: text, file: text, line: 3 }],
      notices: [text],
      notCovered: [text],
      versions: { [text]: text },
      targets: [
        { name: text, side: 'server', source: text, implementation: text, digest: text, proxy: text, offers: [] },
      ],
    },
  );
};

export const HOSTILE = [
  '</script></pre></details><script>window.planted=1</script><img src=x onerror="window.planted=1"> <!-- ]]>',
  '::error file=x::planted',
  '\u00a0 ::stop-commands::planted\r::warning::planted',
  'text ##[error]planted ##vso[task.complete]',
  '\u001b[31mred\u001b]8;;https://example.com\u0007\u009b2J\u0000\u0008 \u202eright-to-left\u2066 \u2028\ud800\uffff',
  '```',
  '# heading | cell | [link](https://example.com) ![image](https://example.com/i.png) **bold** &lt; www.example.com',
].join('\n');

/** Returns a report on 30 targets with one shared fault, one that never started and one that passed. */
export function createFleetReport() {
  const names = Array.from({ length: 30 }, (_, index) => `service-${index + 1}`);
  const checks = names.flatMap((target, index) =>
    REVISIONS.flatMap((revision) => [
      createPassedCheck({ target, revision }),
      ...['post', 'get', 'delete', 'session'].map((id) =>
        createFailedCheck({
          target,
          revision,
          id: `foreign-origin-${id}`,
          message: `${target} at http://127.0.0.1:${4000 + index} accepted a foreign Origin.`,
        }),
      ),
    ]),
  );
  return createReport([...checks, createPassedCheck({ target: 'healthy' })], {
    targets: [...names, 'healthy', 'crashing'].map((name) => ({
      name,
      side: 'server',
      source: `${name}:dev`,
      offers: [],
    })),
    errors: [
      {
        target: 'crashing',
        message: 'The container exited with code 1.',
        log: 'Error: DATABASE_URL is not set\n'.repeat(40),
      },
    ],
    notCovered: names.flatMap((name) => [
      `${name} does not support 2024-11-05.`,
      `The contracts of ${name} did not run.`,
    ]),
  });
}
