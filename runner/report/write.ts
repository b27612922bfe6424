import { open } from 'node:fs/promises';
import { writeResultFile } from '../io/output-directory.js';
import { getErrorMessage } from '../model/errors.js';
import type { Report } from '../model/run-result.js';
import { toSafeJson } from '../util/text.js';
import { renderHtml } from './html/page.js';
import { renderJunit } from './junit.js';
import { renderMarkdown } from './markdown.js';

/** GitHub discards a step summary that exceeds this size. */
export const STEP_SUMMARY_BYTES = 1024 * 1024;

const FORMATS: Record<string, (report: Report) => string> = {
  'report.json': (report) => `${toSafeJson(report, 2)}\n`,
  'junit.xml': renderJunit,
  'report.md': renderMarkdown,
  'report.html': renderHtml,
};

async function appendStepSummary(report: Report, file: string): Promise<void> {
  const summary = await open(file, 'a');
  try {
    const { size } = await summary.stat();
    const separator = size > 0 ? '\n\n' : '';
    const markdown = renderMarkdown(report, STEP_SUMMARY_BYTES - size - separator.length);
    if (markdown) await summary.appendFile(separator + markdown);
  } finally {
    await summary.close();
  }
}

/** Writes every report file, and appends to the GitHub step summary if there is one. */
export async function writeReports(report: Report, outputDirectory: string): Promise<void> {
  for (const [name, render] of Object.entries(FORMATS)) writeResultFile(outputDirectory, name, render(report));
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (!file) return;
  // A container may inherit the variable without the file. That must not change the verdict.
  await appendStepSummary(report, file).catch((error) => {
    process.stderr.write(`The step summary was not written: ${getErrorMessage(error)}\n`);
  });
}
