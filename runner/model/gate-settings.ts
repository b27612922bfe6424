import type { Report } from './run-result.js';

export type GateSettings = Omit<NonNullable<Report['gate']>, 'targets'>;

/** The gate settings that have a flag. */
export const GATE_KEYS = ['gate', 'failOn', 'reportOnly', 'baseline', 'requireMetadata', 'snapshot'] as const;
