import type { Invocation } from '../../config/flags.js';
import { loadOptions } from '../../config/load-options.js';
import { collectSecrets, getRunSettings } from '../../config/options.js';
import { configureTargets } from '../../deployment/index.js';
import { Secrets } from '../../runner/model/secrets.js';
import { createProgress } from '../../runner/report/progress.js';
import { runTests } from '../../runner/run.js';
import { watchInterruptions } from '../interrupt.js';
import { printReport } from '../print-report.js';
import { createRerun } from '../rerun.js';

/** The commands that test something: `run`, `server`, `client`, `image` and `contract`. */
export async function executeRun(invocation: Invocation): Promise<number> {
  const signal = watchInterruptions();
  const { options, notices } = loadOptions(invocation);
  const progress = createProgress(process.stderr);
  const saved = await runTests({
    targets: configureTargets(options),
    settings: getRunSettings(options),
    gate: options,
    secrets: new Secrets(options.targets.flatMap(collectSecrets)),
    outputDirectory: options.out,
    signal,
    onProgress: progress.onProgress,
    notices,
    rerun: createRerun(invocation, process.env),
  }).finally(progress.done);
  return printReport(saved);
}
