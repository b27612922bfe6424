import { constants } from 'node:os';
import { aborted } from 'node:util';
import { startProcessGroup } from '../../io/process-group.js';
import { createTempDirectory } from '../../io/temp-directory.js';
import { getLoopbackNoProxyEnv } from '../../util/proxy-env.js';
import { quoteShellArguments } from '../../util/shell.js';
import { type ClientDriver, type ClientExit, toClientExit } from './driver.js';

/** A shell's exit codes for a program that is not executable, and for one that does not exist. */
const NOT_STARTED_CODES = [126, 127];
/** A shell adds this to the number of the signal that terminated its child. */
const SIGNAL_CODE_OFFSET = 128;

function classifyExit(exitCode: number | null, description: string): ClientExit {
  if (exitCode === null) return { kind: 'crash', description };
  if (exitCode < 0) return { kind: 'not-started', description };
  if (NOT_STARTED_CODES.includes(exitCode)) {
    return { kind: 'not-started', description: `could not start (the shell ${description})` };
  }
  const signal = Object.entries(constants.signals).find(([, number]) => number === exitCode - SIGNAL_CODE_OFFSET)?.[0];
  return signal ? { kind: 'crash', description: `was terminated by ${signal}` } : toClientExit(exitCode);
}

/** Starts `command` once for each scenario, as the suite does, and stops its process group afterwards. */
export function createCommandDriver(command: string): ClientDriver {
  // On Node 22 and later, every start after the first reuses the client's compiled code.
  const cacheDirectory = createTempDirectory();
  const cacheEnv = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? cacheDirectory.path };
  return {
    async run({ url, env, log, signal }) {
      const client = startProcessGroup(`${command.trim()} ${quoteShellArguments([url])}`, {
        env: { ...cacheEnv, ...getLoopbackNoProxyEnv(), ...env },
      });
      log.follow(client.stdout, client.stderr);
      const description = await Promise.race([client.ended, aborted(signal, client)]);
      await client.stop();
      return typeof description === 'string' ? classifyExit(client.child.exitCode, description) : undefined;
    },
    dispose: cacheDirectory.remove,
  };
}
