import { expect, it } from 'vitest';
import { startFixture } from '../../test/support/fixture.js';
import { runLanes, startTestProxy } from '../../test/support/proxy.js';
import { startProduct } from '../../test/support/servers/http.js';

const listFixtureNotes = async (url: string) =>
  (await runLanes(url, undefined, '2025-11-25', ['tools-call-sampling'])).notCovered.filter((it) =>
    /fixtures/.test(it),
  );

it('does not report fixtures of another revision as missing', async () => {
  await using fixture = await startFixture();
  expect(await listFixtureNotes(fixture.url)).toEqual([]);
});

it('names the missing features that a selected check requires', async () => {
  const result = { tools: [{ name: 'test_simple_text', inputSchema: { type: 'object' } }] };
  await using product = await startProduct({
    front: ({ body }, response, next) =>
      body?.method === 'tools/list' ? response.json({ jsonrpc: '2.0', id: body.id, result }) : next(),
  });
  expect(await listFixtureNotes(product.url)).toEqual(['it has no fixtures for: sampling.']);
});

it('states the idle period after quiet-stream passes through a proxy', async () => {
  await using product = await startProduct();
  using proxy = await startTestProxy([product.url]);
  const { notCovered } = await runLanes(product.url, proxy.lane, '2025-11-25', ['probe/streaming:quiet-stream']);
  expect(notCovered).toContainEqual(expect.stringContaining('idle for only 0.1 s'));
});
