import { afterAll, expect, test } from 'vitest';
import { startFixture } from '../../test/support/fixture.js';
import { listCauses, type ProxyBehavior, runLanes, startTestProxy } from '../../test/support/proxy.js';
import { startProduct } from '../../test/support/servers/http.js';
import { isFailureOrWarning } from '../model/check.js';

const fixture = await startFixture();
afterAll(fixture.stop);

/** A gateway that terminates MCP and declares no client capabilities. */
const DECLARES_NO_CAPABILITIES: ProxyBehavior = {
  rewrite: (body) =>
    body && JSON.stringify(JSON.parse(body), (key, value) => (/(^c|clientC)apabilities$/.test(key) ? {} : value)),
};

test.for([
  ['sampling/createMessage', '2025-11-25', ['tools-call-sampling', 'probe/streaming:events-arrive']],
  ['input_required results', '2026-07-28', ['input-required-result-basic-sampling']],
  ['tasks', '2026-07-28', ['tasks-wire-fields', 'tasks-mrtr-input']],
] as const)(
  'reports that a gateway without client capabilities does not forward %s',
  async ([subject, revision, only]) => {
    using proxy = await startTestProxy([fixture.url], DECLARES_NO_CAPABILITIES);
    const result = await runLanes(fixture.url, proxy.lane, revision, [...only]);
    expect(listCauses(result)).toEqual([`the proxy does not forward ${subject}`]);
    for (const { cause, fix, message } of result.checks.filter(isFailureOrWarning)) {
      expect(cause?.fix).toContain('what each client declares');
      expect(fix, 'no fix for the server').toBeUndefined();
      expect(message).not.toContain('closed after');
    }
  },
);

test('compares task requests whose task id differs between the lanes', async () => {
  using proxy = await startTestProxy([fixture.url], {
    request: ({ headers }) => String(headers['mcp-method']).startsWith('tasks/') && delete headers['mcp-name'],
  });
  const result = await runLanes(fixture.url, proxy.lane, '2026-07-28', ['tasks-mrtr-input']);
  expect(listCauses(result)).toEqual(['the proxy drops Mcp-Name from requests']);
});

test('reports one cause for a gateway without sessions', async () => {
  await using product = await startProduct();
  await using gateway = await startProduct({ kind: 'sdk1-stateless' });
  const lane = { url: gateway.url, kind: 'gateway', replicas: 1 };
  const result = await runLanes(product.url, lane, '2025-11-25', ['server-sse-multiple-streams', 'probe/streaming']);
  expect(listCauses(result)).toEqual(['the proxy issues no session where the server issues one']);
});

test('does not attribute a missing list method to a missing session', async () => {
  await using product = await startProduct();
  await using gateway = await startProduct({ kind: 'sdk1-stateless', fault: 'prompts-unanswered' });
  const lane = { url: gateway.url, kind: 'gateway', replicas: 1 };
  const result = await runLanes(product.url, lane, '2025-11-25', ['prompts-list']);
  expect(listCauses(result)).toEqual(['the proxy does not forward prompts/list']);
});

test('reports the error code of a rejection that a gateway omits', async () => {
  using proxy = await startTestProxy([fixture.url], {
    rewrite: (body) => body.replace('clientCapabilities":{}', 'clientCapabilities":{"sampling":{}}'),
  });
  const only = ['server-stateless:sep-2575-server-rejects-undeclared-capability'];
  expect(listCauses(await runLanes(fixture.url, proxy.lane, '2026-07-28', only))).toEqual([
    'the proxy serves requests that the server refuses with error -32021',
  ]);
});

test.for([
  ['/sse', 'serves the deprecated HTTP+SSE transport, at /sse'],
  ['/nowhere', 'responds to the handshake itself, with HTTP 404'],
])("with the server's 404 body and a stream at %s, reports that the gateway %s", async ([path, cause]) => {
  await using gateway = await startProduct({
    path: '/other',
    front: (request, response, next) =>
      request.path === path ? response.type('text/event-stream').write('event: endpoint\ndata: /message\n\n') : next(),
  });
  await using product = await startProduct();
  const lane = { url: gateway.url.replace('/other', '/mcp'), kind: 'gateway', replicas: 1 };
  expect(listCauses(await runLanes(product.url, lane, '2025-11-25', ['ping']))).toEqual([`the proxy ${cause}`]);
});
