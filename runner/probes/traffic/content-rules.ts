import { isJson, type Json } from '../../mcp/json-rpc.js';
import { isStateless, REVISIONS, type Revision } from '../../model/revision.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import type { JsonPath } from '../json-path.js';
import { toJson } from './connection.js';
import type { Inspection } from './inspection.js';
import { findSchemaViolation, hasSchema, type SchemaKey } from './protocol-schema.js';
import type { TrafficCheckId } from './results.js';
import { TRACE_FORMATS } from './trace-context.js';

const META_KEYS_SINCE: Revision = '2025-06-18';
const LAST_STATEFUL_REVISION = REVISIONS.findLast((revision) => !isStateless(revision)) as Revision;
const LABEL = /^[a-z]([a-z\d-]*[a-z\d])?$/i;
const NAME = /^([a-z\d]([\w.-]*[a-z\d])?)?$/i;

/** Validates `value`, which is at `prefix` in its message, and returns whether it is valid. */
export function inspectSchema(
  inspection: Inspection,
  id: TrafficCheckId,
  key: SchemaKey,
  value: unknown,
  prefix?: JsonPath,
): boolean {
  const { revision, isStateless } = inspection;
  if (!revision || !hasSchema(revision, key)) return true;
  const violation = findSchemaViolation(revision, key, value, prefix);
  if (violation && !isStateless && !findSchemaViolation(LAST_STATEFUL_REVISION, key, value)) {
    violation.detail = `It is valid at ${LAST_STATEFUL_REVISION}, which was not negotiated.`;
    violation.deviation = SDK_DEVIATIONS.newerContent;
    // Keeping to the negotiated revision became a MUST in the next one.
    if (revision === REVISIONS[0]) violation.level = 'SHOULD';
  }
  return inspection.report(id, violation);
}

function isMetaKey(key: string, needsPrefix: boolean): boolean {
  const slashIndex = key.indexOf('/');
  if (slashIndex < 0) return !needsPrefix && NAME.test(key);
  const labels = key.slice(0, slashIndex).split('.');
  return labels.every((label) => LABEL.test(label)) && NAME.test(key.slice(slashIndex + 1));
}

function inspectKeys(inspection: Inspection, holder: unknown, path: JsonPath, needsPrefix: boolean): void {
  for (const value of Object.keys(toJson(holder))) {
    inspection.verify('meta-keys', isMetaKey(value, needsPrefix), {
      path,
      expected: needsPrefix ? 'keys such as com.example/name' : 'keys such as name or com.example/name',
      actual: 'a malformed key',
      value,
    });
  }
}

function inspectTraceContext(inspection: Inspection, meta: Json, path: JsonPath): void {
  for (const [key, isValid] of Object.entries(TRACE_FORMATS).filter(([name]) => name in meta)) {
    const value = meta[key];
    const violation = { path: [...path, key], expected: 'its W3C format', actual: 'another value', value };
    inspection.verify('trace-context', typeof value === 'string' && isValid(value), violation);
  }
}

/** Inspects the `_meta` of a result or of `params`, and of the items of its arrays, such as tools and content. */
export function inspectMetaKeys(inspection: Inspection, holder: unknown, path: JsonPath): void {
  if (!isJson(holder) || (inspection.revision ?? '') < META_KEYS_SINCE) return;
  inspectKeys(inspection, holder._meta, [...path, '_meta'], false);
  if (inspection.isStateless) inspectTraceContext(inspection, toJson(holder._meta), [...path, '_meta']);
  for (const [key, items] of Object.entries(holder)) {
    // The other arrays, such as `structuredContent` and log `data`, belong to the application.
    if (!Array.isArray(items) || !/^(tools|prompts|resources|resourceTemplates|contents?)$/.test(key)) continue;
    for (const [index, item] of items.entries()) {
      if (item?._meta) inspectKeys(inspection, item._meta, [...path, key, index, '_meta'], false);
    }
  }
}

export function inspectExtensionNames(inspection: Inspection, capabilities: Json): void {
  inspectKeys(inspection, capabilities.extensions, ['result', 'capabilities', 'extensions'], true);
}
