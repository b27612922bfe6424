import { expect, test } from 'vitest';
import { probeProduct } from '../../test/support/probing.js';
import { runCase } from '../../test/support/spec-server/run-case.js';

const only = ['probe/host:allowlist'];
const acceptAnyHost = { onHttp: ({ headers }, next) => next({ headers: { ...headers, host: 'localhost' } }) };

test.each([
  ['sdk1', /TypeScript SDK 1: .*enableDnsRebindingProtection/],
  ['sdk2', /TypeScript SDK 2: .*hostHeaderValidation/],
] as const)('the fix for a server on %s matches %s', async (kind, expected) => {
  const { getCheck } = await probeProduct({ kind, fault: 'host-any' }, { only });
  expect(getCheck('host:allowlist').fix).toMatch(expected);
});

test("the fix for a server with the Python SDK's tool schemas names TransportSecuritySettings", async () => {
  const tools = [{ name: 'find', inputSchema: { type: 'object', title: 'findArguments' } }];
  const { checks } = await runCase({ behavior: { ...acceptAnyHost, tools }, options: { only } });
  expect(checks[0].fix).toMatch(/Python SDK: .*TransportSecuritySettings/);
});

test('the fix for a server on no known SDK names none', async () => {
  const { checks } = await runCase({ behavior: acceptAnyHost, options: { only } });
  expect(checks[0].fix).toMatch(/DNS rebinding\.$/);
});
