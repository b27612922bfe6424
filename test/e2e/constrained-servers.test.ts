import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { describe, expect, test } from 'vitest';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { selectScenarios } from '../support/clients/commands.js';
import { startFixture } from '../support/fixture.js';
import { runLanes, startTestProxy } from '../support/proxy.js';
import { buildProductCommand, bundleProduct } from '../support/servers/program.js';
import { startSpecServer } from '../support/spec-server/http.js';

const listPasses = ({ checks }) =>
  checks.filter(({ status }) => status === 'pass').map(({ revision, scenario, id }) => `${revision}/${scenario}:${id}`);

async function testServer(behavior, flags, env = {}) {
  using server = await startSpecServer({ pageSize: 10, ...behavior });
  return await runCli(['server', '--url', server.url, ...flags], { env });
}

function expectSameResult(actual, expected) {
  expect([actual.code, expected.code], actual.output).toEqual([0, 0]);
  expect(listPasses(actual.report), actual.output).toEqual(listPasses(expected.report));
}

async function expectSameAsUnconstrained(behavior, flags) {
  const [constrained, unconstrained] = await Promise.all([testServer(behavior, flags), testServer({}, flags)]);
  expectSameResult(constrained, unconstrained);
}

const delayRequests = (delayMs) => (_request, next) => sleep(delayMs).then(() => next());

describe.concurrent('a slow server passes the same checks as an unconstrained one', () => {
  test('with one request at a time, 300 ms each', async () => {
    const queue = pLimit(1);
    const onHttp = (request, next) => queue(delayRequests(300), request, next);
    await expectSameAsUnconstrained(
      { onHttp },
      selectScenarios('2026-07-28', 'server-stateless', '*-list', 'caching', 'probe/origin'),
    );
  });

  test('with 2 s a request, in a probe that takes longer than --timeout', async () => {
    await expectSameAsUnconstrained({ onHttp: delayRequests(2000) }, [
      ...selectScenarios('2025-11-25', 'probe/origin:foreign-origin-*', 'tools-list'),
      '--timeout',
      '5',
    ]);
  });

  test("with 1 s to open a subscription, which exceeds the suite's fixed wait", async () => {
    const onHttp = (request, next) =>
      delayRequests(request.message?.method === 'subscriptions/listen' ? 1000 : 0)(request, next);
    await expectSameAsUnconstrained({ onHttp }, selectScenarios('2026-07-28', 'server-stateless'));
  });
});

describe('a correct server passes the same checks as an unconstrained one', () => {
  test.each([503, 429])('with at most 5 sessions, and HTTP %i for another', async (status) => {
    let rejectionCount = 0;
    const onHttp = ({ message, server }, next) =>
      message?.method === 'initialize' && server.sessions.size >= 5 && ++rejectionCount ? { status } : next();
    await expectSameAsUnconstrained(
      { onHttp },
      status === 503 ? [] : ['--only', 'probe/origin', '--only', 'probe/streaming'],
    );
    expect(rejectionCount).toBeGreaterThan(0);
  });

  test('with 50 requests a second, then 429 with Retry-After', async () => {
    let window = { startTime: 0, requestCount: 0 };
    let rejectionCount = 0;
    const onHttp = (_request, next) => {
      if (performance.now() - window.startTime >= 1000) window = { startTime: performance.now(), requestCount: 0 };
      return ++window.requestCount > 50 && ++rejectionCount ? { status: 429, headers: { 'retry-after': '1' } } : next();
    };
    await expectSameAsUnconstrained({ onHttp }, ['--revision', '2025-11-25', '--revision', '2026-07-28']);
    expect(rejectionCount).toBeGreaterThan(0);
  });

  test('on stdio with a lock file', async () => {
    const directory = createScratchDirectory();
    const command = buildProductCommand(await bundleProduct(directory), { KIND: 'stdio' });
    const lockPath = join(directory, 'server.lock');
    // Only an orderly exit removes the lock.
    const lockingCommand = `mkdir ${lockPath} || exit 1; (${command}); rmdir ${lockPath}`;
    const flags = [
      '--only',
      '2025-11-25/ping',
      '--only',
      'tools-list',
      '--only',
      'probe/stdio',
      '--only',
      '2025-11-25/probe/revisions',
    ];
    expectSameResult(
      await runCli(['server', '--stdio', lockingCommand, ...flags]),
      await runCli(['server', '--stdio', command, ...flags]),
    );
    expect(readdirSync(directory)).not.toContain('server.lock');
  });

  test.each([
    [
      'several data: lines',
      (text, message) =>
        message ? `data: ${JSON.stringify(message, null, 1).replaceAll('\n', '\ndata: ')}\n\n` : text,
    ],
    [
      'CR line endings and other event types',
      (text) => `event: keep-alive\ndata: {}\n\n${text}`.replaceAll('\n', '\r'),
    ],
  ])('with %s in its SSE streams', async (_name, formatEvent) => {
    await expectSameAsUnconstrained(
      { formatEvent },
      selectScenarios('2026-07-28', 'server-stateless', 'tools-list', 'caching'),
    );
  });
});

test.each([
  ['late once', 1, []],
  ['lost', Number.POSITIVE_INFINITY, ['server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription']],
])(
  'a prompts/list_changed that is %s behind a proxy fails only if that recurs alone',
  async (_name, faultCount, failures) => {
    await using fixture = await startFixture();
    let droppedCount = 0;
    using proxy = await startTestProxy([fixture.url], {
      body: (upstream, response) => {
        response.flushHeaders();
        upstream.on(
          'data',
          (chunk) =>
            (chunk.includes('"method":"notifications/prompts/list_changed"') && droppedCount++ < faultCount) ||
            response.write(chunk),
        );
        upstream.on('end', () => response.end()).on('error', () => response.destroy());
      },
    });
    const result = await runLanes(fixture.url, proxy.lane, '2026-07-28', ['proxy/**/server-stateless']);
    expect(listFailures(result)).toEqual(failures);
    expect(result.checks.filter(({ status }) => status !== 'pass')).toHaveLength(failures.length);
  },
);

describe('a timeout', () => {
  const FLAGS = [...selectScenarios('2025-11-25', 'ping', 'tools-list'), '--timeout', '2'];
  // Discovery also sends ping. Only the suite sends User-Agent.
  const ignorePings = (ignoredCount) => ({
    onHttp: ({ message, headers }, next) =>
      message?.method === 'ping' && headers['user-agent'] && ignoredCount-- > 0 ? new Promise(() => {}) : next(),
  });

  test('that does not recur alone passes, with a note', async () => {
    const { code, report } = await testServer(ignorePings(1), FLAGS);
    expect(code).toBe(0);
    expect(report.notCovered).toContainEqual(expect.stringContaining('/ping exceeded a timeout'));
  });

  test('that recurs alone fails', async () => {
    const { code, report } = await testServer(ignorePings(Number.POSITIVE_INFINITY), FLAGS);
    expect([code, listFailures(report)]).toEqual([1, ['ping:scenario']]);
  });
});

test('a server that fails only under concurrent sessions still fails', async () => {
  const onHttp = async ({ message, server }, next) => {
    await sleep(20);
    return message?.method === 'ping' && server.sessions.size > 1 ? { status: 500 } : next();
  };
  const { code } = await testServer({ onHttp }, [
    '--only',
    'probe/revisions',
    '--only',
    'ping',
    '--only',
    'probe/streaming',
  ]);
  expect(code).toBe(1);
});

test('exits 2, with no failure, when the suite runs out of memory', async () => {
  const preload = join(createScratchDirectory(), 'exhaust-heap.cjs');
  writeFileSync(
    preload,
    "if (process.argv[1].includes('/suite/')) globalThis.fetch = () => { for (const arrays = []; ; ) arrays.push(Array(1e6).fill(0.5)); };",
  );
  const env = { NODE_OPTIONS: `--max-old-space-size=200 --require ${preload}` };
  const { code, report } = await testServer({}, selectScenarios('2025-11-25', 'ping'), env);
  expect([code, listFailures(report)]).toEqual([2, []]);
  expect(report.errors).toMatchObject([
    { message: expect.stringContaining('The suite'), log: expect.stringContaining('heap') },
  ]);
});

test.each([
  ['an empty 200', { status: 200 }, 0],
  ['503', { status: 503 }, 0],
  ['a result', undefined, 1],
])(
  'dns-rebinding-protection behind a front that responds to an unknown Host with %s',
  async (_name, reply, expectedCode) => {
    const onHttp = ({ headers }, next) =>
      /^127/.test(headers.host)
        ? next()
        : (reply ?? next({ headers: { ...headers, host: 'localhost', origin: undefined } }));
    const { code, output } = await testServer({ onHttp }, ['--only', 'dns-rebinding-protection']);
    expect(code, output).toBe(expectedCode);
  },
);
