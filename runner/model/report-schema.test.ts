import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { createMixedReport } from '../../test/support/reports.js';
import { buildReportJsonSchema } from './report-schema.js';

test('the published schema is current (`npx vitest run -u schema` writes it)', async () => {
  await expect(`${JSON.stringify(buildReportJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    '../../schemas/report.schema.json',
  );
});

test('another validator accepts a report by it, and refuses an unknown verdict', () => {
  const validate = new Ajv2020().compile(buildReportJsonSchema());
  expect(validate(createMixedReport())).toBe(true);
  expect(validate({ ...createMixedReport(), verdict: 'fine' })).toBe(false);
});
