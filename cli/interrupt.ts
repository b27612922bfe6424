import { DiagnosedError, toErrorDetails } from '../runner/model/errors.js';
import { EXIT_CODES } from '../runner/model/run-result.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm and Compose forward a SIGINT that the terminal has already delivered. */
const DUPLICATE_SIGNAL_MS = 1000;

/** Aborts the run on a signal or an uncaught exception. A second signal exits immediately. */
export function watchInterruptions(): AbortSignal {
  const controller = new AbortController();
  let firstSignalAt: number | undefined;
  for (const name of SIGNALS) {
    process.on(name, () => {
      firstSignalAt ??= Date.now();
      if (Date.now() - firstSignalAt > DUPLICATE_SIGNAL_MS) process.exit(EXIT_CODES.error);
      controller.abort(new Error(`The run was interrupted by ${name}.`));
    });
  }
  process.on('uncaughtException', (error) => controller.abort(new DiagnosedError(toErrorDetails(error))));
  return controller.signal;
}
