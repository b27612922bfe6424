import { removeReports } from '../io/output-directory.js';
import { getErrorMessage } from '../model/errors.js';
import type { Report } from '../model/run-result.js';
import { writeReports } from './write.js';

export interface SavedReport {
  report: Report;
  /** The directory that holds the report files. Absent if none was written. */
  outputDirectory?: string;
}

/** Writes the report files. If that fails, it removes those already written, and the verdict becomes `error`. */
export async function saveReport(report: Report, outputDirectory: string): Promise<SavedReport> {
  try {
    await writeReports(report, outputDirectory);
    return { report, outputDirectory };
  } catch (error) {
    removeReports(outputDirectory);
    const runError = { message: getErrorMessage(error), fix: 'Free disk space, or choose another --out directory.' };
    return { report: { ...report, verdict: 'error', errors: [...report.errors, runError] } };
  }
}
