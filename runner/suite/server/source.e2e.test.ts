import { expect, it } from 'vitest';
import { listFailures, runCli } from '../../../test/support/cli.js';
import { getStatuses, runLanes } from '../../../test/support/proxy.js';
import { startProduct } from '../../../test/support/servers/http.js';

const REJECTION_ID = 'sep-2243-server-reject-invalid-headers';
const REJECTION_CHECK = `http-header-validation:${REJECTION_ID}`;
const ACKNOWLEDGMENT_ID = 'sep-2575-server-sends-subscription-ack';

/** Corrects a header before the server receives it, as if the server did not validate it. */
const correctHeader =
  (name: string, value: (body) => string | undefined) =>
  ({ headers, body }, _response, next) => {
    if (value(body)) headers[name] = value(body);
    next();
  };

it('does not pass a check on the cases that need no tool, when the failing case is blocked', async () => {
  await using product = await startProduct({
    kind: 'sdk2',
    front: correctHeader('mcp-name', (body) => body?.params?.name),
  });
  const { checks, notCovered } = await runLanes(product.url, undefined, '2026-07-28', [REJECTION_CHECK]);
  expect(checks).toMatchObject([{ id: REJECTION_ID, status: 'not-applicable' }]);
  expect(notCovered.join()).toContain('--allow-tool delete_all_orders');
  const flags = ['--revision', '2026-07-28', '--only', REJECTION_CHECK, '--allow-tool', 'delete_all_orders'];
  expect(listFailures((await runCli(['server', '--url', product.url, ...flags])).report)).toEqual([REJECTION_CHECK]);
});

it('fails a check with a blocked case if another case fails', async () => {
  await using product = await startProduct({
    kind: 'sdk2',
    front: correctHeader('mcp-method', (body) => body?.method),
  });
  expect(getStatuses('direct', await runLanes(product.url, undefined, '2026-07-28', [REJECTION_CHECK]))).toEqual({
    [REJECTION_ID]: 'fail',
  });
});

/** Sends no response to the first `silentCount` subscriptions/listen requests. */
async function runWithSilentStreams(silentCount: number, only: string, front = (_request, _response, next) => next()) {
  let listenCount = 0;
  await using product = await startProduct({
    kind: 'sdk2',
    front: (request, response, next) =>
      request.body?.method === 'subscriptions/listen' && listenCount++ < silentCount
        ? undefined
        : front(request, response, next),
  });
  return (await runLanes(product.url, undefined, '2026-07-28', [`server-stateless:${only}`], { timeout: 3 })).checks;
}

it("passes a stream that exceeds the suite's timeout only once", async () => {
  expect(await runWithSilentStreams(1, ACKNOWLEDGMENT_ID)).toMatchObject([{ status: 'pass' }]);
});

it('fails a stream that is always silent', async () => {
  expect(await runWithSilentStreams(Number.POSITIVE_INFINITY, ACKNOWLEDGMENT_ID)).toMatchObject([
    { status: 'fail', reason: { code: 'timeout' } },
  ]);
});

it('keeps the other failures of a scenario whose stream checks are repeated', async () => {
  let unknownMethodCount = 0;
  const front = ({ body }, response, next) =>
    body?.method === 'unknown/method' && unknownMethodCount++ === 0
      ? response.json({ jsonrpc: '2.0', id: body.id, result: {} })
      : next();
  expect(await runWithSilentStreams(1, 'sep-2575-http-server-method-not-found-404', front)).toMatchObject([
    { status: 'fail' },
  ]);
  expect(unknownMethodCount).toBe(1);
});
