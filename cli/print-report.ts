import picocolors from 'picocolors';
import { EXIT_CODES } from '../runner/model/run-result.js';
import type { SavedReport } from '../runner/report/save.js';
import { renderTerminal } from '../runner/report/terminal.js';

/** Prints the report, and returns the exit code of its verdict. */
export function printReport({ report, outputDirectory }: SavedReport): number {
  const text = renderTerminal(report, { color: picocolors.isColorSupported, out: outputDirectory });
  process.stdout.write(`${text.trimEnd()}\n`);
  return EXIT_CODES[report.verdict];
}
