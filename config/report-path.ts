import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Tests whether a value of --compare-to is the path of a report, relative to `directory`, rather than an image. */
export function isReportPath(value: string, directory = '.'): boolean {
  return /^[./]|\/$|\.json$/i.test(value) || existsSync(resolve(directory, value, 'report.json'));
}

/** Returns the report file for the path of a report or of its directory. */
export const toReportFile = (path: string): string => (/\.json$/i.test(path) ? path : join(path, 'report.json'));
