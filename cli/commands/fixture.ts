import { pathToFileURL } from 'node:url';
import { TestbedError } from '../../runner/model/errors.js';
import { getDistPath } from '../../runner/util/paths.js';
import type { FixtureFlags } from '../program.js';

/** Runs the fixture server in this process. */
export async function serveFixture({ port, host, stdio }: FixtureFlags): Promise<void> {
  if (stdio && (port || host)) throw new TestbedError('--stdio cannot be used together with --port or --host.');
  // Some shells set HOST to the machine's name, which would expose the fixture to the network.
  process.env.HOST = host ?? '127.0.0.1';
  if (port !== undefined) process.env.PORT = port;
  const program = getDistPath('fixture-server.mjs');
  process.argv = [process.execPath, program, ...(stdio ? ['--stdio'] : [])];
  await import(pathToFileURL(program).href);
  process.exitCode = 0;
}
