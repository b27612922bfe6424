import { attempt } from 'es-toolkit';
import { findConfig, readConfig } from '../config/config-file.js';
import { type Flag, findFlag, type Invocation } from '../config/flags.js';
import { toReportFile } from '../config/report-path.js';
import { isOutputPath } from '../runner/gate/paths.js';
import { removeReportsUnlessLocked } from '../runner/io/output-directory.js';

/** After a rejected run, removes the previous run's reports, which could be mistaken for this run's. */
export async function removeStaleReports(invocation: Invocation): Promise<void> {
  const flag = findFlag('out') as Flag;
  // The input of `report` may be in its output directory.
  if (!flag.commands.includes(invocation.command) || invocation.command === 'report') return;
  // The configuration may be the cause of the rejection.
  const [, settings] = attempt(() => {
    const file = findConfig(invocation);
    return file ? readConfig(file).settings : undefined;
  });
  const outputDirectory = String(invocation.flags.get(flag)?.at(-1) ?? settings?.out ?? flag.default);
  // The previous report must survive if --compare-to names it.
  const releases = [
    invocation.flags.get(findFlag('compareTo') as Flag)?.at(-1),
    ...[settings, ...Object.values(settings?.targets ?? {})].map((own) => own?.compareTo),
  ];
  const isRelease = releases.some(
    (path) => typeof path === 'string' && isOutputPath(toReportFile(path), outputDirectory),
  );
  if (!isRelease) removeReportsUnlessLocked(outputDirectory);
}
