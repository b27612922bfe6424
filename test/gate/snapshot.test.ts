import { beforeAll, describe, expect, test } from 'vitest';
import { type Check, formatCheckName } from '../../runner/model/check.js';
import { TESTBED_VERSION } from '../../runner/model/versions.js';
import { createScratchDirectory } from '../support/cli.js';
import { createFailedCheck, createPassedCheck } from '../support/reports.js';
import { startProduct } from '../support/servers/http.js';
import {
  applyGate,
  createPassedOriginCheck,
  createRun,
  formatServerList,
  known,
  METADATA,
  ORDERS,
  ORIGIN,
  runGateCli,
} from './support.js';

const [offer] = ORDERS.offers;
const LIST = createPassedCheck({ scenario: 'tools-list', id: 'tools-list' });
const createOrdersRun = (checks: Check[], offers = [offer], only: string[] = []) =>
  createRun(checks, { targets: [{ ...ORDERS, offers }], selection: { revisions: [], only, skip: [] } });
const recordedChecks = [createPassedCheck(), LIST, createFailedCheck()];
const OPTIONS = { snapshot: 'seen.tsv', baseline: 'known.yml' };
const BASELINE = formatServerList(METADATA, `- ${ORIGIN}`);

describe('a snapshot', () => {
  let recorded: string;
  const compare = (report, options = {}) =>
    applyGate(report, { ...OPTIONS, ...options }, { 'known.yml': BASELINE, 'seen.tsv': recorded });
  beforeAll(async () => {
    recorded = (
      await applyGate(createOrdersRun(recordedChecks), { ...OPTIONS, update: true }, { 'known.yml': BASELINE })
    ).readFile('seen.tsv');
  });

  test('has one sorted row per check and offered item, with the reason and without the message', () => {
    expect(recorded.replace(/orders.direct.server.2025-11-25.|^# checks.*\n/gm, '').split('\n')).toEqual([
      '# mcp-testbed snapshot, format 2',
      '# suite\t0.2.0-alpha.12',
      'ping:ping\tpass',
      'probe/capabilities:capability=tools\toffered',
      'probe/catalogue:tool=find\toffered',
      `${ORIGIN}\tfail\tunexpected-response\texpected=HTTP 403\tactual=HTTP 200`,
      'probe/revisions:revision=2025-11-25\toffered',
      'tools-list:tools-list\tpass',
      '',
    ]);
  });

  test('records the definition of each item, and shows a change with its JSON Pointer', async () => {
    const createDefinedRun = (content) =>
      createRun([createPassedCheck()], {
        targets: [{ ...ORDERS, definitions: [{ kind: 'tool', name: 'find', revisions: ['2025-11-25'], content }] }],
      });
    const inputSchema = { type: 'object', properties: { 'a/b': { type: 'string' } }, required: ['x', 'y'] };
    const content = { description: 'Finds\nan order.', annotations: { readOnlyHint: true }, inputSchema };
    const text = (await applyGate(createDefinedRun(content), { snapshot: 'seen.tsv', update: true })).readFile(
      'seen.tsv',
    );
    expect(text).toContain(
      'tool=find\toffered\n\t/annotations/readOnlyHint\ttrue\n\t/description\t"Finds\\nan order."\n',
    );
    const listDiff = async (changes) => {
      const { report } = await applyGate(
        createDefinedRun({ ...content, ...changes }),
        { snapshot: 'seen.tsv' },
        { 'seen.tsv': text },
      );
      return report.problems.flatMap(({ message }) => message.match(/^[-+].*/gm));
    };
    expect(
      await listDiff({ inputSchema: { required: ['y', 'x'], properties: inputSchema.properties, type: 'object' } }),
    ).toEqual([]);
    expect(await listDiff({ annotations: {} })).toEqual([
      '-   /annotations/readOnlyHint  true',
      '+   /annotations  {}',
    ]);
    expect(await listDiff({ description: 'Finds\nan order.\u{e0041}' })).toContain(
      '+   /description  "Finds\\nan order.\\u{e0041}"',
    );
    expect(await listDiff({ inputSchema: { ...inputSchema, properties: { 'a/b': { type: 'integer' } } } })).toEqual([
      '-   /inputSchema/properties/a~1b/type  "string"',
      '+   /inputSchema/properties/a~1b/type  "integer"',
    ]);
  });

  test('matches a failure whose message was reworded', async () => {
    const run = createOrdersRun([createPassedCheck(), LIST, createFailedCheck({ message: 'Expected 403.' })]);
    expect((await compare(run)).code).toBe(0);
  });

  test('has drift for a target that testbed.yaml no longer defines, and a notice for one that a command omits', async () => {
    const files = { 'known.yml': BASELINE, 'seen.tsv': `${recorded}legacy/direct/server/2025-11-25/ping:ping\tpass\n` };
    const run = createOrdersRun(recordedChecks);
    expect(await applyGate(run, OPTIONS, files)).toMatchObject({
      code: 0,
      output: expect.stringContaining('1 of 7 rows are outside'),
    });
    const options = { ...OPTIONS, configuredTargets: [{ name: 'orders', revisions: [] }] };
    expect(await applyGate(run, options, files)).toMatchObject({
      code: 1,
      output: expect.stringMatching(/^- legacy/m),
    });
    expect((await applyGate(run, { ...options, update: true }, files)).readFile('seen.tsv')).toBe(recorded);
  });

  test.each(['\r\n', '\r'])(
    'with a byte order mark and %j line endings matches, and an update preserves both',
    async (lineEnding) => {
      const convert = (text) => `\uFEFF${text.replaceAll('\n', lineEnding)}`;
      const apply = (text, update) =>
        applyGate(
          createOrdersRun(recordedChecks),
          { ...OPTIONS, update },
          { 'known.yml': BASELINE, 'seen.tsv': convert(text) },
        );
      expect((await apply(recorded, false)).code).toBe(0);
      expect((await apply(recorded.replace('\tpass', '\tskip'), true)).readFile('seen.tsv')).toBe(convert(recorded));
    },
  );

  test('matches the same results in another order', async () => {
    expect((await compare(createOrdersRun(recordedChecks.toReversed()))).code).toBe(0);
  });

  test.each([
    [
      'a baselined check that fails in a new way',
      createOrdersRun([
        createPassedCheck(),
        LIST,
        createFailedCheck({ reason: { code: 'unexpected-response', expected: 'HTTP 403', actual: 'HTTP 500' } }),
      ]),
      /^\+ .*actual=HTTP 500/m,
    ],
    [
      'a new skip',
      createOrdersRun([createPassedCheck({ status: 'skip' }), LIST, createFailedCheck()]),
      /^\+ \S+ping:ping {2}skip/m,
    ],
    ['a missing check', createOrdersRun([createPassedCheck(), createFailedCheck()]), /^- \S+tools-list {2}pass/m],
    [
      'a new check',
      createOrdersRun([...recordedChecks, createPassedCheck({ id: 'more' })]),
      /^\+ \S+ping:more {2}pass/m,
    ],
    [
      'a removed capability',
      createOrdersRun(recordedChecks, [{ ...offer, capabilities: [] }]),
      /^- \S+capability=tools/m,
    ],
    ['a removed tool', createOrdersRun(recordedChecks, [{ ...offer, tools: [] }]), /^- \S+tool=find/m],
    [
      'a removed revision',
      createOrdersRun([createPassedCheck({ revision: '2025-06-18' })], []),
      /^- \S+revision=2025-11-25/m,
    ],
  ])('fails on %s, with a diff', async (_, report, line) => {
    const { code, problems, report: gated } = await compare(report);
    expect([code, problems]).toEqual([1, ['snapshot seen.tsv']]);
    expect(gated.problems[0].message).toMatch(line);
  });

  test('is compared, and updated, only where the run selected', async () => {
    const narrow = createOrdersRun([createPassedCheck(), createPassedCheck({ id: 'more' })], [offer], ['ping']);
    expect((await compare(narrow)).report.problems[0].message.split('\n')).toHaveLength(2);
    const { code, readFile } = await compare(narrow, { update: true });
    expect([code, readFile('seen.tsv').replace(/.*ping:more.*\n/, '')]).toEqual([0, recorded]);
  });

  test('is not compared under --report-only', async () => {
    expect(
      (await compare(createOrdersRun([createPassedCheck(), createFailedCheck()]), { reportOnly: ['tools-list'] })).code,
    ).toBe(0);
  });

  test('does not prevent a recorded failure from gating', async () => {
    expect((await applyGate(createOrdersRun(recordedChecks), { snapshot: 'seen.tsv', update: true })).code).toBe(1);
  });

  test.each([ORIGIN, 'probe/origin'])('masks the flaky entry %s', async (entry) => {
    const files = { 'known.yml': formatServerList(`${METADATA}  flaky: true`, `- ${entry}`) };
    const seen = (await applyGate([createFailedCheck()], { ...OPTIONS, update: true }, files)).readFile('seen.tsv');
    expect(seen).toMatch(/probe\/origin:\S+\tflaky\n/);
    expect((await applyGate([createPassedOriginCheck()], OPTIONS, { ...files, 'seen.tsv': seen })).code).toBe(0);
  });

  test.each([
    [undefined, 'it does not exist'],
    ['name\tstatus\n', 'seen.tsv:1: The file is not a snapshot'],
    ['# mcp-testbed snapshot, format 3\n', 'seen.tsv:1: The file has an unsupported format'],
    ['# mcp-testbed snapshot, format 1\n<<<<<<< HEAD\n', 'seen.tsv:2: The line is a merge conflict'],
    [
      `# mcp-testbed snapshot, format 2\n${'a/direct/server/any/b:c\tpass\n'.repeat(2)}`,
      'seen.tsv:3: The name is a duplicate',
    ],
    [
      '# mcp-testbed snapshot, format 2\na/direct/server/any/b:c\tgood\n',
      'seen.tsv:2: Expected a name, a tab and a status',
    ],
  ])('with the content %j is an error', async (text, message) => {
    await expect(
      applyGate([], { snapshot: 'seen.tsv' }, text === undefined ? {} : { 'seen.tsv': text }),
    ).rejects.toMatchObject({ name: 'TestbedError', message: expect.stringContaining(message) });
  });

  test('that is empty has drift', async () => {
    expect(await applyGate([], { snapshot: 'seen.tsv' }, { 'seen.tsv': '' })).toMatchObject({
      code: 1,
      output: expect.stringContaining('differs from the snapshot'),
    });
  });
});

describe.each([1, 2])('a format %i snapshot of an older release', (format) => {
  const NEW_CHECK = { scenario: 'probe/origin', id: 'added-later' };
  const newerRelease = {
    findScenarios: known.findScenarios.bind(known),
    checkNames: [ORIGIN, 'probe/origin:null-origin', 'probe/origin:added-later', 'probe/future:check'],
  };
  const oldChecks = ['2025-06-18', '2025-11-25'].map((revision) => createPassedOriginCheck({ revision }));
  const header =
    format === 1 ? [] : ['# suite\t0.2.0-alpha.12', '# checks\tprobe/origin\tforeign-origin-post null-origin'];
  const oldText = [
    `# mcp-testbed snapshot, format ${format}`,
    ...header,
    ...oldChecks.map((check) => `${formatCheckName(check)}\tpass`),
    '',
  ].join('\n');
  const apply = (checks, options = {}, text = oldText, fields = {}) =>
    applyGate(
      createRun(checks, { versions: { 'mcp-testbed': TESTBED_VERSION, suite: '0.2.0-alpha.12' }, ...fields }),
      { snapshot: 'seen.tsv', ...options },
      { 'seen.tsv': text },
      newerRelease,
    );

  test.each([
    ['a new check that passes', NEW_CHECK, 0],
    ['a new probe that does not apply', { scenario: 'probe/future', id: 'scenario', status: 'not-applicable' }, 0],
    ['a new check that fails', { ...NEW_CHECK, status: 'fail' }, 1],
  ])('gives a notice for %s, which gates only on its status', async (_, fields, code) => {
    expect(await apply([...oldChecks, createPassedCheck(fields)])).toMatchObject({
      code,
      problems: [],
      output: expect.stringContaining('lacked 1 check'),
    });
  });

  test.each([
    ['a probe check of that release appears', [...oldChecks, createPassedOriginCheck({ id: 'null-origin' })]],
    ['a suite check appears', [...oldChecks, createPassedCheck()]],
    ['a recorded check is missing', oldChecks.slice(1)],
    ['a recorded check no longer applies', [oldChecks[0], createPassedOriginCheck({ status: 'not-applicable' })]],
  ])('has drift when %s', async (_, checks) => {
    expect((await apply([...checks, createPassedCheck(NEW_CHECK)])).problems).toEqual(['snapshot seen.tsv']);
  });

  test('gives a notice for a check of another suite version', async () => {
    const { code } = await apply([...oldChecks, createPassedCheck()], {}, oldText, { versions: { suite: '0.3.0' } });
    expect(code).toBe(0);
  });

  test('compares a new check after --update, and exempts it where a partial update did not run', async () => {
    const [older, newer] = ['2025-06-18', '2025-11-25'].map((revision) =>
      createPassedCheck({ ...NEW_CHECK, revision }),
    );
    const partial = await apply([oldChecks[1], newer], { update: true, revisions: ['2025-11-25'] });
    const text = partial.readFile('seen.tsv');
    expect((await apply([...oldChecks, older, newer], {}, text)).code).toBe(0);
    expect((await apply([...oldChecks, older], {}, text)).code).toBe(1);
    const complete = (await apply([...oldChecks, newer], { update: true }, text)).readFile('seen.tsv');
    expect(complete).not.toContain('unrecorded');
    expect((await apply([...oldChecks, older, newer], {}, complete)).code).toBe(1);
  });
});

test.each([
  { fault: 'origin-any', only: ['probe/origin', 'dns-rebinding-protection'] },
  { fault: 'redirect-internal-host', only: ['probe/redirects'] },
  { fault: 'host-prefix', only: ['probe/host'] },
  { kind: 'sdk2', only: ['tools-call-*', 'server-stateless', 'resources-read-*'], flags: ['--require-fixtures'] },
] as const)('a snapshot of failures is the same on another port: %j', async ({ only, flags = [], ...options }) => {
  const recordSnapshot = async () => {
    await using server = await startProduct(options);
    const selection = [...only.flatMap((it) => ['--only', it]), '--skip', '2025-0*/**', ...flags];
    const args = ['server', '--url', server.url, ...selection, '--snapshot', 'seen.tsv', '--update'];
    return (await runGateCli(createScratchDirectory(), args)).readFile('seen.tsv');
  };
  const [first, second] = await Promise.all([recordSnapshot(), recordSnapshot()]);
  expect(first).toMatch(/\t(fail|warn)\t./);
  expect(second).toBe(first);
});
