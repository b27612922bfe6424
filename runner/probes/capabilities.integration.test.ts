import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';

const probeProduct = createProductProber('capabilities');

/** Returns middleware that responds to `method` with `error`. */
const failMethod =
  (method: string, error: object, status = 200) =>
  ({ body }, response, next) =>
    body?.method === method ? response.status(status).json({ jsonrpc: '2.0', id: body.id, error }) : next();

it.each([
  ['prompts-unanswered', ['prompts-list'], 'fail', true],
  ['prompts-get-unanswered', ['prompts-get'], 'fail', true],
  ['resources-unanswered', ['resources-list'], 'fail', true],
  ['subscribe-unanswered', ['resources-subscribe', 'resources-unsubscribe'], 'fail', true],
  ['logging-unanswered', ['logging-set-level'], 'fail', true],
  ['completions-unanswered', ['completion-complete'], 'fail', true],
  ['tasks-unanswered', ['tasks-cancel', 'tasks-list'], 'fail', true],
  ['tools-empty', ['tools-not-empty'], 'warn', false],
  ['templates-unanswered', ['resources-templates-list'], 'warn', false],
] as const)('reports only the matching check for the fault %s', async (fault, ids, status, scored) => {
  const { failures, getCheck } = await probeProduct({ fault });
  expect(failures).toEqual(ids.map((id) => `capabilities:${id}`));
  expect(getCheck(failures[0])).toMatchObject({ status, scored, message: expect.stringMatching(/expected .*, got /) });
});

it('fails a missing tools/list, with the exchange from discovery', async () => {
  const front = failMethod('tools/list', { code: -32601, message: 'Method not found' });
  const { failures, getCheck } = await probeProduct({ front, toolsOnly: true });
  expect(failures).toEqual(['capabilities:tools-list']);
  expect(getCheck(failures[0]).exchanges[0].request.body).toContain('tools/list');
});

it('passes prompts-get when -32601 reports an unknown prompt', async () => {
  const front = failMethod('prompts/get', { code: -32601, message: 'Unknown prompt' });
  expect((await probeProduct({ front })).getCheck('capabilities:prompts-get').status).toBe('pass');
});

it('checks subscriptions/listen in place of resources/subscribe at 2026-07-28', async () => {
  const options = { kind: 'sdk2', fault: 'subscribe-unanswered' } as const;
  const revisions = ['2026-07-28' as const];
  expect((await probeProduct(options, { revisions })).getCheck('capabilities:subscriptions-listen').status).toBe(
    'pass',
  );
  const front = failMethod('subscriptions/listen', { code: -32601, message: 'Method not found' }, 404);
  expect((await probeProduct({ ...options, front }, { revisions })).failures).toEqual([
    'capabilities:subscriptions-listen',
  ]);
});
