// A client that uses only fetch. Its first argument names its fault.
const [fault, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_PROTOCOL_VERSION: revision, MCP_CONFORMANCE_SCENARIO: scenario } = process.env;
const isStateless = revision >= '2026-07-28';
const CLIENT_INFO = { name: 'faulty', version: '1' };
const _meta = {
  'io.modelcontextprotocol/protocolVersion': revision,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
};

const sendPost = (body) =>
  fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': revision,
      ...(!scenario.startsWith('auth/') && { authorization: 'Bearer client-token' }),
    },
    body: JSON.stringify(body),
  });
// The Mcp-Method header is deliberately missing.
const sendRequest = (method, params) =>
  sendPost({ jsonrpc: '2.0', id: 1, method, params: isStateless ? { ...params, _meta } : params });
const sendHandshake = (clientInfo = CLIENT_INFO) =>
  isStateless
    ? sendRequest('server/discover')
    : sendRequest('initialize', { protocolVersion: revision, capabilities: {}, clientInfo });
const callTool = () =>
  sendHandshake().then(() => sendRequest('tools/call', { name: 'add_numbers', arguments: { a: 1, b: 2 } }));
const waitForever = () => new Promise(() => setInterval(() => {}, 1000));
const rejectWith = (message) => Promise.reject(new Error(message));

const FAULTS = {
  none: callTool,
  'nameless-then-throws': () => sendHandshake({}).then(() => rejectWith('planted error')),
  'only-gets': () => fetch(url, { method: 'GET' }),
  'throws-at-the-end': () => callTool().then(() => rejectWith('planted error')),
  'dies-at-the-end': () => callTool().then(() => process.kill(process.pid, 'SIGKILL')),
  'never-exits': () => callTool().then(waitForever),
  'knows-one-scenario': () => (scenario === 'tools_call' ? callTool() : rejectWith('unknown scenario')),
  'sends-null': () => (scenario === 'request-metadata' ? sendPost(null) : callTool()),
  'prefetches-skills': async () => {
    if (!scenario.startsWith('sep-2640-')) return callTool();
    const { result } = await (await sendRequest('skills/list')).json();
    await sendRequest('resources/read', { uri: result.skills[0].uri });
  },
  'ignores-retry': async () => {
    await sendHandshake();
    await (await sendRequest('tools/call', { name: 'test_reconnection' })).text();
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await fetch(url, { headers: { 'last-event-id': 'event-1' } });
  },
};
await FAULTS[fault]();
process.exit();
