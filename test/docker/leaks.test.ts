import { expect, test } from 'vitest';
import { listOutputsMatching } from '../support/outputs.js';
import { buildProductImage, runImageCommand } from './support.js';

test('no output has a container argument or an environment value', async () => {
  const flags = ['--env', 'FAULT=origin-any', '--env', 'REGION=zq-env', '--revision', '2025-11-25'];
  const run = await runImageCommand([await buildProductImage(), ...flags, '--only', 'probe/origin', '--', 'zq-arg'], {
    env: { GITHUB_ACTIONS: 'true' },
  });
  expect([run.code, listOutputsMatching(run, /zq-|origin-any/)]).toEqual([1, []]);
  expect(run.output).toContain(`-- '\${MCP_ARG_1}'`);
});
