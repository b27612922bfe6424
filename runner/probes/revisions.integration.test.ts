import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';

const probeProduct = createProductProber('revisions');

it('fails only the revision whose handshake succeeds and whose requests fail', async () => {
  const { outcome, failures, getCheck } = await probeProduct(
    { fault: 'revision-half-spoken', toolsOnly: true },
    { revisions: ['2025-06-18', '2025-11-25'], only: ['probe/revisions', 'probe/capabilities'] },
  );
  expect(failures).toEqual(['capabilities:tools-list', 'revisions:listing']);
  expect(getCheck('revisions:listing').message).toMatch(
    /^tools\/list after a successful handshake at 2025-06-18: expected a list, got HTTP 400/,
  );
  expect(outcome.checks.filter((it) => it.status === 'fail' && it.revision !== '2025-06-18')).toEqual([]);
});

it('reports a revision in server/discover that no suite covers as advisory', async () => {
  const { failures, getCheck } = await probeProduct(
    { kind: 'sdk2', fault: 'revision-unknown' },
    { revisions: ['2026-07-28'] },
  );
  expect(failures).toEqual(['revisions:covered']);
  expect(getCheck(failures[0])).toMatchObject({
    status: 'warn',
    scored: false,
    message: expect.stringContaining('2099-01-01'),
  });
});

it.each([
  ['2025-12-31', ['revisions:covered']],
  ['2024-11-05', []],
])('with the fallback revision %j, reports %j', async (protocolVersion, names) => {
  const front = ({ body }, response, next) =>
    body?.params?.protocolVersion < '2024'
      ? response.json({ jsonrpc: '2.0', id: body.id, result: { protocolVersion } })
      : next();
  expect((await probeProduct({ front })).failures).toEqual(names);
});

it('fails a server that accepts any revision', async () => {
  expect((await probeProduct({ fault: 'revision-echo' })).failures).toEqual(['revisions:negotiation']);
});

it.each([
  [200, { result: {} }],
  [200, { error: { code: -32600, message: 'Unsupported protocol version' } }],
  [500, { error: { code: -32603, message: 'Internal error' } }],
])('fails a server that answers an unknown MCP-Protocol-Version with %i and %j', async (status, answer) => {
  const front = ({ headers, body }, response, next) =>
    headers['mcp-protocol-version'] < '2024'
      ? response.status(status).json({ jsonrpc: '2.0', id: body.id, ...answer })
      : next();
  const { failures, getCheck } = await probeProduct({ front });
  expect(failures).toEqual(['revisions:version-header']);
  expect(getCheck(failures[0]).message).toContain(`got HTTP ${status}`);
});
