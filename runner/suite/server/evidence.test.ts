import { expect, test } from 'vitest';
import { selectExchanges } from './evidence.js';

function buildExchange(method, version) {
  const body = JSON.stringify({ method, params: { _meta: { 'io.modelcontextprotocol/protocolVersion': version } } });
  return { request: { method: 'POST', headers: { host: 'localhost' }, body }, response: { status: 200, body: '' } };
}

test('the evidence of an unsupported-version failure is the request with that version, not the latest one', () => {
  const exchanges = [buildExchange('server/discover', 'v999.0.0'), buildExchange('subscriptions/listen', '2026-07-28')];
  const raw = { id: 'sep-2575-server-unsupported-version-error', status: 'FAILURE', details: {} };
  expect(selectExchanges(raw, exchanges)).toEqual([exchanges[0]]);
});
