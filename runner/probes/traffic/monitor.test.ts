import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { REVISIONS } from '../../model/revision.js';
import { formatJsonPath } from '../json-path.js';
import { TRAFFIC_CHECKS } from './checks.js';
import { FORMATS } from './formats.js';
import { TrafficMonitor } from './monitor.js';
import { TRACE_FORMATS } from './trace-context.js';

const toBytes = (value) => Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
const buildRequest = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
const buildResult = (id, result = {}) => ({ jsonrpc: '2.0', id, result });
const buildError = (id, code) => ({ jsonrpc: '2.0', id, error: { code, message: 'Error' } });
const buildProgress = (progress) => buildRequest(undefined, 'notifications/progress', { progressToken: 't', progress });
const buildMeta = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': capabilities,
});

/** Returns an HTTP session on a new monitor. `open` returns a function that delivers events. */
function createSession({ revision = '2025-11-25', capabilities = {}, clientCapabilities = {} } = {}) {
  const monitor = new TrafficMonitor();
  let sessionHeaders = [];
  const open = (body, { status = 200, type = 'text/event-stream', headers = [] } = {}) => {
    const request = { client: monitor, method: body ? 'POST' : 'GET', headers: [...sessionHeaders, ...headers] };
    const response = Object.assign(new EventEmitter(), {
      statusCode: status,
      headers: { 'content-type': type, 'mcp-session-id': 's' },
    });
    monitor.observeRequest({ ...request, body: toBytes(body ?? ''), exchange: { request: { body: '' } } })(response);
    return (...messages) => {
      for (const message of messages) {
        response.emit('data', toBytes(type === 'text/event-stream' ? `data: ${toBytes(message)}\n\n` : message));
      }
      if (type !== 'text/event-stream') response.emit('end');
    };
  };
  const initializeResult = { protocolVersion: revision, capabilities, serverInfo: { name: 'a', version: '1' } };
  open(buildRequest(0, 'initialize', { protocolVersion: revision, capabilities: clientCapabilities }))(
    buildResult(0, initializeResult),
  );
  sessionHeaders = [['Mcp-Session-Id', 's']];
  open(buildRequest(undefined, 'notifications/initialized'), { status: 202 });
  const listViolations = () =>
    REVISIONS.flatMap((it) =>
      Object.keys(TRAFFIC_CHECKS).flatMap((id) => {
        const { example } = monitor.results.summarize(it, id);
        const suffix = example?.deviation ? ' (advisory)' : '';
        return example ? `${id} ${formatJsonPath(example.path ?? [])}: ${example.expected}${suffix}` : [];
      }),
    );
  return { open, listViolations, monitor };
}

describe('replies to invalid requests', () => {
  test.each([
    ['{', buildError(null, -32700), 400],
    ['{', { error: 'Bad Request' }, 400],
    ['[]', buildError(null, -32000), 200],
    [buildRequest(1.5, 'ping'), buildResult(1), 200],
    [[buildRequest(1, 'ping')], [buildResult(1)], 200],
    [buildRequest(1, 'ping', 'text'), buildError(null, -32602), 200],
    [buildRequest(1, 'ping'), buildError('server-error', -32600), 400],
  ])('accepts %j answered with %j and status %i', (request, response, status) => {
    const { open, listViolations } = createSession();
    for (const type of ['application/json', 'text/event-stream']) open(request, { status, type })(response);
    expect(listViolations()).toEqual([]);
  });

  test('rejects a string error code in a rejection', () => {
    const { open, listViolations } = createSession();
    open('{', { status: 400, type: 'application/json' })(buildError(null, '-32700'));
    expect(listViolations()).toEqual(['envelope $.error.code: an integer']);
  });
});

test.each([
  [undefined, []],
  ['2025-11-25', ['error-code $.error.data: the member requested']],
])('error -32022 without data.requested, for initialize with the version %s, gives %j', (protocolVersion, expected) => {
  const { open, listViolations } = createSession();
  const error = { code: -32022, message: 'Unsupported', data: { supported: ['2026-07-28'] } };
  open(buildRequest(1, 'initialize', { protocolVersion, _meta: buildMeta() }))({ jsonrpc: '2.0', id: 1, error });
  expect(listViolations()).toEqual(expected);
});

describe('results', () => {
  const buildCallRow = (content) => ['tools/call', { content: [content] }];
  test.each([
    [...buildCallRow({ type: 'image', data: 'not base64', mimeType: 'image/png' }), '.content[0].data: padded Base64'],
    [...buildCallRow({ type: 'audio', data: 'AAEC', mimeType: 'wav' }), '.content[0].mimeType: a MIME type'],
    [...buildCallRow({ type: 'image', data: 'AAEC' }), '.content[0]: the member mimeType'],
    [...buildCallRow({ type: 'video' }), '.content[0].type: a type that the revision defines'],
    [...buildCallRow({ text: 'a' }), '.content[0].type: a type that the revision defines'],
    [
      ...buildCallRow({ type: 'text', text: '', annotations: { priority: 2 } }),
      '.content[0].annotations.priority: at most 1',
    ],
    ['resources/read', { contents: [{ uri: 'a:b' }] }, '.contents[0]: the member text or the member blob'],
    ['resources/read', { contents: [{ uri: 'a:b', blob: '?' }] }, '.contents[0].blob: padded Base64'],
    [
      'resources/list',
      { resources: [{ uri: 'no-scheme', name: 'a' }] },
      '.resources[0].uri: an absolute URI (RFC 3986)',
    ],
    [
      'prompts/get',
      { messages: [{ role: 'system', content: { type: 'text', text: '' } }] },
      '.messages[0].role: one of assistant, user',
    ],
    ['completion/complete', { completion: { values: Array(101).fill('a') } }, '.completion.values: at most 100 items'],
    ['tools/list', { tools: [], nextCursor: 2 }, '.nextCursor: type string'],
  ])('%s case %#: names the path and the expected value', (method, result, expected) => {
    for (const revision of ['2025-03-26', '2025-06-18', '2025-11-25']) {
      const { open, listViolations } = createSession({ revision });
      open(buildRequest(1, method))(buildResult(1, result));
      expect(listViolations()).toEqual([`result-schema $.result${expected}`]);
    }
  });

  test.each([
    ['2025-03-26', ['result-schema $.result.content[0].type: a type that the revision defines (advisory)']],
    ['2025-06-18', []],
  ])('a resource link at %s gives %j', (revision, expected) => {
    const { open, listViolations } = createSession({ revision });
    open(buildRequest(1, 'tools/call'))(
      buildResult(1, { content: [{ type: 'resource_link', uri: 'a:b', name: 'b' }] }),
    );
    expect(listViolations()).toEqual(expected);
  });

  test.each([
    [
      {},
      ['client-capabilities $.result.inputRequests.a.method: only requests for capabilities that the client declared'],
    ],
    [{ roots: {} }, []],
  ])('an input request for roots with the capabilities %j gives %j', (capabilities, expected) => {
    const { open, listViolations } = createSession();
    const result = { resultType: 'input_required', inputRequests: { a: { method: 'roots/list' } } };
    open(buildRequest(1, 'tools/call', { _meta: buildMeta(capabilities) }))(buildResult(1, result));
    expect(listViolations()).toEqual(expected);
  });
});

describe('ordering across streams', () => {
  const request = buildRequest(1, 'tools/call', { _meta: { progressToken: 't' } });

  test('gives only advice for progress on the GET stream that the response overtakes', () => {
    const { open, listViolations } = createSession();
    const get = open();
    open(request)(buildProgress(2), buildResult(1, { content: [] }));
    get(buildProgress(1));
    expect(listViolations()).toEqual(['stream-messages $: progress on the stream of its request (advisory)']);
  });

  test('accepts a replay of progress and of the response on a resumed stream', () => {
    const { open, listViolations } = createSession();
    const messages = [buildProgress(1), buildResult(1, { content: [] })];
    open(request)(...messages);
    open(undefined, { headers: [['Last-Event-ID', '1']] })(...messages);
    expect(listViolations()).toEqual([]);
  });

  test('accepts progress after the response that creates a task', () => {
    const { open, listViolations } = createSession();
    const task = { taskId: 'a', status: 'working', createdAt: '', lastUpdatedAt: '', ttl: null };
    open({ ...request, params: { ...request.params, task: {} } })(buildProgress(1), buildResult(1, { task }));
    open()(buildProgress(2));
    expect(listViolations()).toEqual([]);
  });
});

test('never throws, whatever the values in a message', () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(1, 't', 'input_required', { toString: 1 }));
  const members = [
    'progressToken',
    'progress',
    'level',
    'data',
    'requestId',
    '_meta',
    'content',
    'resultType',
    'inputRequests',
  ];
  const object = fc.dictionary(fc.constantFrom(...members), value);
  const methods = [
    'roots/list',
    'notifications/progress',
    'notifications/message',
    'notifications/cancelled',
    'constructor',
  ];
  const message = fc.oneof(
    value,
    fc.record({ jsonrpc: fc.constant('2.0'), id: value, result: object }),
    fc.record({ jsonrpc: fc.constant('2.0'), id: value, error: value }),
    fc.record({ jsonrpc: fc.constant('2.0'), method: fc.constantFrom(...methods), params: object }),
  );
  const property = fc.property(fc.array(message), fc.boolean(), (messages, isStateless) => {
    const { open, monitor } = createSession({ capabilities: { logging: {} } });
    open(buildRequest(1, 'tools/call', { _meta: { ...(isStateless && buildMeta()), progressToken: 't' } }))(
      ...messages,
    );
    expect(monitor.results.summarize('2025-11-25', 'envelope').appliedCount).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['uri', ['file:///a%20b', 'urn:a:b', 'ui://a/b?c#d', 'http://[::1]/'], ['a/b', 'file:///a b', 'a:%zz', '']],
  ['uri-template', ['a://{b}/{+c*}{?d,e:3}', 'plain'], ['a://{b', 'a://{}', 'a://{b c}', 'a://b}']],
  ['byte', ['', 'AA==', 'AAEC\r\nAAEC'], ['AA', 'a-_b', 'data:image/png;base64,AA==']],
  [
    'traceparent',
    [`00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`, `01-${'a'.repeat(32)}-${'b'.repeat(16)}-01-new`],
    ['trace-1', `00-${'0'.repeat(32)}-${'b'.repeat(16)}-01`, `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01-new`],
  ],
  ['tracestate', ['', 'a=1', 'tenant@vendor=a b, ,b=2'], ['a', 'A=1', 'a=1=2']],
  ['baggage', ['', 'a=1', 'a = b%20c;d;e=f , g='], ['a', 'a=b c', '{"a":1}']],
  ['media-type', ['image/svg+xml', 'audio/L16; rate=8000'], ['png', '', 'image/']],
])('the format %s accepts %j and rejects %j', (format, valid, invalid) => {
  expect([...valid, ...invalid].filter({ ...FORMATS, ...TRACE_FORMATS }[format])).toEqual(valid);
});
