import { expect, it } from 'vitest';
import { createStdioServer } from '../../deployment/stdio.js';
import { createScratchDirectory } from '../../test/support/cli.js';
import { runProbes } from '../../test/support/probing.js';
import { buildProductCommand, bundleProduct } from '../../test/support/servers/program.js';
import { TIMEOUTS } from '../model/timeouts.js';

const only = ['probe/stdio'];
const program = await bundleProduct(createScratchDirectory());

it.each([
  ['stdout-banner', 'clean-stdout', 'fail', /"Orders server 1.0.0 is ready"/],
  ['stdout-json-log', 'clean-stdout', 'fail', /"level":30/],
])('reports only the matching check for the fault %s', async (FAULT, id, status, message) => {
  const { failures, getCheck } = await runProbes(
    createStdioServer(buildProductCommand(program, { KIND: 'sdk1-stdio', FAULT })),
    { only },
  );
  expect(failures).toEqual([`stdio:${id}`]);
  expect(getCheck(failures[0])).toMatchObject({ status, scored: true, message: expect.stringMatching(message) });
});

it('fails clean-stdout when a wrapper prints after the server exits', async () => {
  const command = `(${buildProductCommand(program, { KIND: 'stdio' })}); echo Goodbye`;
  const { failures, getCheck } = await runProbes(createStdioServer(command), { revisions: ['2026-07-28'], only });
  expect(failures).toEqual(['stdio:clean-stdout']);
  expect(getCheck(failures[0]).message).toContain('"Goodbye"');
});

it.each([
  ['2025-11-25', false],
  ['2026-07-28', true],
] as const)('warns of a process that outlives stdin at %s, with scored %s', async (revision, scored) => {
  const server = createStdioServer(buildProductCommand(program, { KIND: 'stdio', FAULT: 'outlives-stdin' }));
  const timeouts = { ...TIMEOUTS, stdioExitMs: 200 };
  const { failures, getCheck } = await runProbes(server, { only, timeouts, revisions: [revision] });
  expect(failures).toEqual(['stdio:exits-on-eof']);
  expect(getCheck(failures[0])).toMatchObject({
    status: 'warn',
    scored,
    message: expect.stringContaining('0.2 s after stdin closed'),
  });
});
