import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createScratchDirectory } from '../../test/support/cli.js';
import {
  createFailedCheck,
  createMixedReport,
  createReport,
  createReportWithMessage,
  HOSTILE,
} from '../../test/support/reports.js';
import { readReport } from './read.js';
import { STEP_SUMMARY_BYTES, writeReports } from './write.js';

beforeEach(() => void vi.stubEnv('GITHUB_STEP_SUMMARY', ''));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function createFile(content) {
  const file = join(createScratchDirectory(), 'file');
  writeFileSync(file, content);
  return file;
}

test.each([createMixedReport(), createReportWithMessage(HOSTILE)])(
  'a written report is read back unchanged (%#)',
  async (report) => {
    const out = join(createScratchDirectory(), 'new', 'directory');
    await writeReports(report, out);
    expect(readdirSync(out).sort()).toEqual([
      '.mcp-testbed-manifest',
      'junit.xml',
      'report.html',
      'report.json',
      'report.md',
    ]);
    expect(readReport(join(out, 'report.json'))).toEqual(report);
  },
);

test('a report saved with a byte-order mark and CRLF reads the same', () => {
  const saved = `\ufeff${JSON.stringify(createMixedReport(), null, 2).replaceAll('\n', '\r\n')}`;
  expect(readReport(createFile(saved))).toEqual(createMixedReport());
});

test.each([
  ['{"schemaVersion": 1, "che', /is not complete UTF-8 JSON/],
  ['null', /is not a report of mcp-testbed/],
  ['{"schemaVersion": 2}', /has schemaVersion 2, and this release reads 1/],
  [
    JSON.stringify(createReport([createFailedCheck({ status: 'ok' })])),
    /is not a valid report:\n {2}checks\[0\]\.status: /,
  ],
])('a malformed report is rejected with its cause (%#)', (content, cause) => {
  expect(attempt(() => readReport(createFile(content)))[0]).toMatchObject({
    name: 'TestbedError',
    message: expect.stringMatching(cause),
  });
});

test('a missing report and an output directory that cannot be created are errors that name the path', async () => {
  expect(() => readReport('nowhere/report.json')).toThrow('There is no report at nowhere/report.json');
  await expect(writeReports(createMixedReport(), createFile(''))).rejects.toThrow(/Cannot write .*report\.json/);
});

test('the step summary is appended to, and stays within its limit', async () => {
  const earlier = 'x'.repeat(STEP_SUMMARY_BYTES / 2);
  const file = createFile(earlier);
  vi.stubEnv('GITHUB_STEP_SUMMARY', file);
  const out = createScratchDirectory();
  const checks = Array.from({ length: 400 }, (_, n) =>
    createFailedCheck({ id: `n${n}`, message: `${n} ${'é'.repeat(2000)}` }),
  );
  await writeReports(createReport(checks), out);
  expect(statSync(file).size).toBeLessThanOrEqual(STEP_SUMMARY_BYTES);
  const added = readFileSync(file, 'utf8').slice(earlier.length);
  expect(added).toMatch(/^\n\n## ❌ mcp-testbed: FAIL.*:n0`.*### Not covered.*Shortened to fit/s);
  expect(readFileSync(join(out, 'report.md'), 'utf8')).toContain(':n399`');
});

test('a step summary that cannot be written causes only a message on stderr', async () => {
  vi.stubEnv('GITHUB_STEP_SUMMARY', join(createScratchDirectory(), 'absent', 'summary'));
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await writeReports(createMixedReport(), createScratchDirectory());
  expect(stderr).toHaveBeenCalledWith(expect.stringContaining('The step summary was not written'));
});
