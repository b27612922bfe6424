import { join } from 'node:path';
import { getDistPath, packageRoot } from '../../../runner/util/paths.js';
import { quoteShellArguments } from '../../../runner/util/shell.js';

/** Commands for `client --command`. */
export const REFERENCE_CLIENT_COMMAND = quoteShellArguments([process.execPath, getDistPath('fixture-client.mjs')]);
export const buildFaultyClientCommand = (fault: string) =>
  quoteShellArguments([process.execPath, join(packageRoot, 'test/support/clients/faulty.mjs'), fault]);

/** Returns the flags that select `scenarios` at one revision. */
export const selectScenarios = (revision: string, ...scenarios: string[]) => [
  '--revision',
  revision,
  ...scenarios.flatMap((scenario) => ['--only', scenario]),
];
