import { afterAll, expect, test } from 'vitest';
import { startFixture } from '../../test/support/fixture.js';
import { getStatuses, listCauses, type ProxyBehavior, runLanes, startTestProxy } from '../../test/support/proxy.js';
import { startProduct } from '../../test/support/servers/http.js';
import type { Revision } from '../model/revision.js';

const fixture = await startFixture();
afterAll(fixture.stop);

const setHeader = (name: string, value: string): ProxyBehavior => ({
  request: ({ headers }) => (headers[name] = value),
});
const dropHeader = (name: string): ProxyBehavior => ({ request: ({ headers }) => delete headers[name] });
const REJECTS_ALL: ProxyBehavior = { request: (_request, response) => response.writeHead(404).end('no route') };

const CASES: [cause: string, ProxyBehavior, Revision, scenario: string][] = [
  ['rewrites Host to backend, which the server refuses', setHeader('host', 'backend'), '2026-07-28', 'tools-list'],
  ['adds an Origin that the server refuses', setHeader('origin', 'https://edge.example'), '2025-11-25', 'tools-list'],
  ['changes the path to /v1/mcp', { request: (request) => (request.url = '/v1/mcp') }, '2025-11-25', 'tools-list'],
  ['drops MCP-Protocol-Version from requests', dropHeader('mcp-protocol-version'), '2026-07-28', 'tools-list'],
  ['drops Mcp-Name from requests', dropHeader('mcp-name'), '2026-07-28', 'tools-call-simple-text'],
  [
    'drops Mcp-Session-Id from responses',
    { head: ({ headers }) => delete headers['mcp-session-id'] },
    '2025-11-25',
    'tools-list',
  ],
  [
    'answers HTTP 502 where the server answers 404',
    { head: (response) => response.statusCode === 404 && Object.assign(response, { statusCode: 502 }) },
    '2025-11-25',
    'server-session-lifecycle',
  ],
  ['responds to the handshake itself, with HTTP 404', REJECTS_ALL, '2025-11-25', 'tools-list'],
];

test.for(CASES)('reports that the proxy %s', async ([cause, behavior, revision, scenario]) => {
  using proxy = await startTestProxy([fixture.url], behavior);
  expect(listCauses(await runLanes(fixture.url, proxy.lane, revision, [scenario]))).toEqual([`the proxy ${cause}`]);
});

test('attributes a rejection that does not quote the Host to that header, and calls no tool', async () => {
  await using product = await startProduct({
    front: ({ headers }, response, next) => (/:\d+$/.test(headers.host ?? '') ? next() : void response.sendStatus(421)),
  });
  using proxy = await startTestProxy([product.url], setHeader('host', '127.0.0.1'));
  const result = await runLanes(product.url, proxy.lane, '2025-11-25', ['tools-list']);
  expect(listCauses(result)).toEqual(['the proxy drops the port from Host, or replaces Host']);
  expect(product.uses).toEqual([]);
});

test('attributes a failure on both lanes to the server', async () => {
  await using unguarded = await startFixture({ ALLOWED_HOSTS: '*', ALLOWED_ORIGINS: '*' });
  using proxy = await startTestProxy([unguarded.url], dropHeader('origin'));
  const result = await runLanes(unguarded.url, proxy.lane, '2025-11-25', ['dns-rebinding-protection']);
  expect(Object.values(getStatuses('proxy', result))).toContain('fail');
  expect(listCauses(result)).toEqual(['server']);
});

test('fails a check that expects a rejection when the proxy rejects every request', async () => {
  using proxy = await startTestProxy([fixture.url], dropHeader('mcp-method'));
  const id = 'sep-2243-server-reject-invalid-headers';
  const result = await runLanes(fixture.url, proxy.lane, '2026-07-28', [`http-header-validation:${id}`]);
  expect([getStatuses('direct', result), getStatuses('proxy', result)]).toEqual([{ [id]: 'pass' }, { [id]: 'fail' }]);
  expect(listCauses(result)).toEqual(['the proxy drops Mcp-Method from requests']);
});
