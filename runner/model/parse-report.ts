import { reportSchema } from './report-schema.js';

/**
 * Validates `data` against the report schema, or throws a ZodError. The model's types derive from the inferred return
 * type: unlike `z.infer`, it is expanded in the published declarations, so users need not install zod.
 */
export function parseReport(data: unknown) {
  return reportSchema.parse(data);
}
