import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { getErrorMessage, TestbedError } from '../model/errors.js';
import { parseReport } from '../model/parse-report.js';
import type { Report } from '../model/run-result.js';
import { toSingleLine, truncateLines } from '../util/text.js';

const MAX_ISSUE_COUNT = 5;

/** Reads a report.json. Throws a TestbedError if it is missing or malformed. */
export function readReport(file: string): Report {
  let data: unknown;
  try {
    data = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') throw new TestbedError(`There is no report at ${file}.`);
    const problem = error instanceof SyntaxError ? 'is not complete UTF-8 JSON' : 'cannot be read';
    throw new TestbedError(`${file} ${problem}: ${toSingleLine(getErrorMessage(error))}`);
  }
  const version = (data as Partial<Report> | null)?.schemaVersion;
  if (version === undefined) throw new TestbedError(`${file} is not a report of mcp-testbed: it has no schemaVersion.`);
  if (version !== 1)
    throw new TestbedError(
      `${file} has schemaVersion ${toSingleLine(JSON.stringify(version), 40)}, and this release reads 1.`,
    );
  try {
    return parseReport(data);
  } catch (error) {
    const issues = (error as z.ZodError).issues.map(({ path, message }) =>
      toSingleLine(`${z.core.toDotPath(path)}: ${message}`),
    );
    throw new TestbedError(`${file} is not a valid report:\n  ${truncateLines(issues, MAX_ISSUE_COUNT).join('\n  ')}`);
  }
}
