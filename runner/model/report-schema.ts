import * as z from 'zod';
import { STATUSES } from './check.js';
import { REVISIONS } from './revision.js';

const text = z.string();
const texts = z.array(text);
const side = z.enum(['server', 'client']);

const scenarioKey = {
  target: text.describe('The name of the target. It has no slash or colon.'),
  lane: z.enum(['direct', 'proxy']),
  side,
  revision: z.enum([...REVISIONS, 'any']).describe('"any" for a check that is independent of revisions.'),
  scenario: text,
};

const httpMessage = { headers: z.record(text, text), body: text.describe('The start of the body.') };

const exchange = z.object({
  request: z.object({ method: text, path: text, ...httpMessage }),
  response: z
    .object({ status: z.int(), ...httpMessage })
    .optional()
    .describe('Absent when no response was received.'),
  error: text.optional().describe('The transport error.'),
});

const check = z.object({
  ...scenarioKey,
  id: text,
  status: z.enum(STATUSES),
  message: text.describe('The result as text. Its wording may change between releases.'),
  reason: z
    .object({
      code: text.describe('A stable kebab-case code, such as "no-sessions".'),
      subject: text.optional().describe('The feature, capability or name that the code refers to.'),
      expected: text.optional().describe('A short value without hosts, ports, times or ids, such as "HTTP 403".'),
      actual: text.optional().describe('The observed counterpart of "expected".'),
    })
    .optional()
    .describe('The machine-readable cause of a status other than "pass", or "compatible-change" on a pass.'),
  scored: z.boolean().describe('False for a check that gates only under --gate all.'),
  expected: z.boolean().describe('True when a baseline entry covers this failure or warning.'),
  flaky: z.boolean().optional().describe('True when its baseline entry allows it to pass or fail.'),
  gates: z.boolean().optional().describe('True when this failure or warning makes the verdict "fail".'),
  causedBy: text
    .optional()
    .describe('The name of the failure that explains this one. This one gates only if that one does not.'),
  layer: z.enum(['server', 'client', 'container', 'proxy']).optional().describe('The layer at fault.'),
  cause: z
    .object({ summary: text, fix: text.optional() })
    .optional()
    .describe('The difference between the lanes that explains a failure of the proxy lane.'),
  spec: text.optional().describe('A link into the specification.'),
  fix: text.optional().describe('The usual fix.'),
  rerun: text.optional().describe('A command that reruns only this check.'),
  exchanges: z.array(exchange).optional(),
  log: text.optional().describe('The last output of the client or server process.'),
});

const runError = z.object({ target: text.optional(), message: text, fix: text.optional(), log: text.optional() });

const problem = z.object({
  kind: z.enum(['stale', 'lapsed', 'metadata', 'snapshot']),
  message: text,
  file: text.optional(),
  line: z.int().optional(),
  targets: texts.optional().describe('The targets that the problem applies to.'),
});

const offer = z.object({
  revision: text,
  capabilities: texts,
  tools: texts,
  prompts: texts,
  resources: texts,
  unreadableLists: texts.optional().describe('Those of tools, prompts and resources whose list request failed.'),
});

const definition = z.object({
  kind: z.enum(['tool', 'prompt', 'resource']),
  name: text,
  revisions: texts.describe('The revisions at which the item has this content.'),
  content: z.record(text, z.unknown()).describe('Its title, description, schemas, annotations or arguments.'),
});

const verdict = z.enum(['pass', 'fail', 'error']);

const target = z.object({
  name: text,
  side,
  verdict: z
    .enum([...verdict.options, 'untested'])
    .optional()
    .describe(
      'The verdict on this target alone; "untested" if --shard, --only or --skip left it nothing to evaluate. Absent in reports of release 0.1.0.',
    ),
  source: text.describe('A URL, a command or an image.'),
  implementation: text.optional().describe('The name and version that the server reports.'),
  transport: z.enum(['http', 'stdio']).optional().describe('The transport of a server.'),
  digest: text.optional().describe("The image's digest, or its id when it has never been pushed."),
  proxy: text.optional().describe('The proxy of the proxy lane.'),
  offers: z.array(offer),
  definitions: z.array(definition).optional().describe('Absent in reports of release 0.1.0.'),
});

const requirementCoverage = z.object({
  target: text,
  revision: text,
  applicable: z.int().describe('The requirements that apply to the revision, transport and capabilities.'),
  verified: z.int().describe('Those with a check that passed, and none that failed or warned.'),
  unobservable: z.int().describe('Those that no black-box test can observe.'),
  unverified: texts.describe('The ids of the others, as in docs/requirements.md.'),
});

const selection = z.object({
  revisions: texts,
  only: texts,
  skip: texts,
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }).optional(),
});

const revisions = z.array(z.enum(REVISIONS));

const gate = z.object({
  gate: z.enum(['scored', 'all']).describe('Whether unscored checks gate.'),
  failOn: z.enum(['warn', 'fail']).describe('The least severe status that gates.'),
  reportOnly: texts.describe('Patterns of checks that never gate.'),
  baseline: text.optional(),
  requireMetadata: z.boolean(),
  snapshot: text.optional(),
  targets: z
    .array(z.object({ name: text, overrides: z.object({ revisions, baseline: text, snapshot: text }).partial() }))
    .optional()
    .describe('The settings of each target, which replace those of the run.'),
  configuredTargets: z
    .array(z.object({ name: text, revisions }))
    .optional()
    .describe('All targets of testbed.yaml, with the revisions that the file sets. Absent if it supplied no targets.'),
});

export const reportSchema = z
  .object({
    schemaVersion: z.literal(1),
    verdict: verdict.describe('The exit code is 0, 1 or 2, in this order.'),
    startedAt: text.describe('An ISO 8601 time.'),
    durationMs: z.number().min(0),
    errors: z.array(runError).describe('Errors that prevented a verdict. No baseline entry covers them.'),
    checks: z.array(check),
    problems: z.array(problem).describe('Gate failures that are not checks.'),
    notices: texts.describe('Information that does not affect the verdict.'),
    notCovered: texts.describe('What this run did not test.'),
    plan: z.array(z.object({ ...scenarioKey, state: z.enum(['done', 'unfinished', 'other-shard']) })),
    targets: z.array(target),
    requirements: z.array(requirementCoverage).optional().describe('For each server and revision.'),
    versions: z.record(text, text),
    selection,
    gate: gate.optional().describe('The gate settings, which `mcp-testbed report` reuses by default.'),
  })
  .meta({ title: 'mcp-testbed report' });

/** Returns the content of schemas/report.schema.json. It allows additional fields, which a later release may add. */
export function buildReportJsonSchema(): object {
  return z.toJSONSchema(reportSchema, { io: 'input' });
}
