import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';

const probeProduct = createProductProber('sessions');

it.each([
  ['fails the next request', ['sessions:isolation'], 'fail'],
  ['serves the next request', [], 'pass'],
])('a server without sessions that accepts DELETE and %s fails %j', async (_, expectedFailures, status) => {
  let isClosed = false;
  const front = ({ method }, response, next) => {
    const wasClosed = isClosed;
    isClosed = method === 'DELETE' && status === 'fail';
    if (method === 'DELETE') return response.status(200).end();
    return wasClosed ? response.status(500).end() : next();
  };
  const { failures, getCheck } = await probeProduct({ kind: 'sdk1-stateless', front });
  expect(failures).toEqual(expectedFailures);
  expect(getCheck('sessions:isolation').status).toBe(status);
});
