import { expect, test } from 'vitest';
import { runProbes } from '../../../test/support/probing.js';
import { startSpecServer } from '../../../test/support/spec-server/http.js';

/** Runs probe/calls and probe/features, and returns the parameters of each request that names a listed item. */
async function listUses(access: object) {
  const uses = [];
  using http = await startSpecServer({
    onMessage({ message: { method, params } }, next) {
      const name = params?.name ?? params?.uri ?? params?.ref?.name;
      if (name && !name.includes('mcp-testbed')) uses.push([method, name, params.arguments]);
      return next();
    },
  });
  const server = { url: http.url, names: [new URL(http.url).host] };
  const { failures } = await runProbes(server, { only: ['probe/calls', 'probe/features'], access });
  expect(failures).toEqual([]);
  return uses;
}

test('uses no listed item when none is allowed', async () => {
  expect(await listUses({})).toEqual([]);
});

test('calls an allowed tool that streams five times with the configured arguments, twice with invalid ones, and once in upper case', async () => {
  const uses = await listUses({ allowTools: ['get_order'], toolArguments: { get_order: { id: 'A-7' } } });
  const expectedArguments = [{ id: 'A-7' }, {}, { id: { invalid: true } }, ...Array(4).fill({ id: 'A-7' })];
  const expected = expectedArguments.map((values) => ['tools/call', 'get_order', values]);
  expect(uses).toEqual(expected.toSpliced(3, 0, ['tools/call', 'GET_ORDER', { id: 'A-7' }]));
});

test('gets an allowed prompt with and without its arguments, and reads and subscribes to an allowed resource once', async () => {
  const promptArguments = { summarize_order: { id: 'A-7' } };
  const uses = await listUses({
    allowPrompts: ['summarize_order'],
    promptArguments,
    allowResources: ['orders://label'],
  });
  expect(uses).toEqual([
    ['prompts/get', 'summarize_order', { id: 'A-7' }],
    ['prompts/get', 'summarize_order', {}],
    ['completion/complete', 'summarize_order', undefined],
    ['resources/read', 'orders://label', undefined],
    ['resources/subscribe', 'orders://label', undefined],
    ['resources/unsubscribe', 'orders://label', undefined],
  ]);
});
