import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { ListKind } from '../mcp/listing.js';
import type { Listing, ServerInfo } from '../mcp/server-info.js';
import { AssertionFailure, assertThat, formatTruncatedList, quoteValue, Skip } from './assertions.js';
import { type CheckContext, defineSetup } from './context.js';
import { getErrorDetails, getListing, isPaginationError, listDeclaredKinds } from './listings.js';
import { type ByRevision, defineCheck, type Probe } from './probe.js';
import { type SchemaProblem, SchemaValidator } from './schemas.js';

const DEFAULT_DIALECT_SINCE = '2025-11-25';
const SCHEMA_SPEC: ByRevision<string> = {
  '2025-03-26': 'server/tools#tool',
  [DEFAULT_DIALECT_SINCE]: 'basic#json-schema-usage',
};
/** Tools validated between turns of the event loop, which the relay shares. */
const BATCH_SIZE = 200;

/** One for each server, shared by its revisions and lanes. */
const validators = new WeakMap<ServerInfo, SchemaValidator>();

const readListings = defineSetup(async (context) => {
  const listings: (Listing & ListKind)[] = [];
  for (const kind of listDeclaredKinds(context.profile))
    listings.push({ ...kind, ...(await getListing(context, kind)) });
  return listings;
});

/** Returns the lists that were read to the end. A first page that fails is a failure of probe/capabilities. */
async function getCompleteListings(context: CheckContext, key?: ListKind['key']): Promise<(Listing & ListKind)[]> {
  const listings = (await readListings(context)).filter((listing) => listing.key === (key ?? listing.key));
  const complete = listings.filter(({ error }) => !error);
  if (complete.length > 0) return complete;
  throw new Skip('listing-failed', `The list could not be read: ${listings[0]?.error?.message}.`);
}

const paginationEnds = defineCheck({
  id: 'pagination-ends',
  requirement: {
    level: 'MUST',
    summary: 'Each list accepts its own cursors, and has a last page.',
    specPath: 'server/utilities/pagination',
  },
  fix: 'Accept each cursor that the server returned, and omit nextCursor from the last page.',
  async run(context) {
    for (const { method, error } of await readListings(context)) {
      if (!isPaginationError(error)) continue;
      const subject = `${method}, following nextCursor`;
      throw new AssertionFailure({ subject, expected: 'pages up to a last one', ...getErrorDetails(error) });
    }
    await getCompleteListings(context);
  },
});

const uniqueNames = defineCheck({
  id: 'unique-names',
  requirement: {
    level: 'SHOULD',
    summary: 'No tool name, prompt name, resource URI or URI template is listed twice.',
    specPath: 'server/tools#data-types',
  },
  fix: 'Give each item its own name: a client can address only one of the items that share a name.',
  async run(context) {
    for (const { method, identity, capability, items } of await getCompleteListings(context)) {
      const seen = new Set<unknown>();
      const duplicates = new Set<unknown>();
      for (const item of items) (seen.has(item[identity]) ? duplicates : seen).add(item[identity]);
      duplicates.delete(undefined);
      assertThat(duplicates.size === 0, {
        subject: method,
        expected: `a unique ${identity} for each item`,
        actual: 'duplicates',
        detail: `Listed more than once: ${formatTruncatedList([...duplicates].map(quoteValue))}.`,
        specPath: `server/${capability}#data-types`,
        exchanges: [],
      });
    }
  },
});

const validateSchemas = defineSetup(async (context) => {
  const { revision, discovery, http } = context;
  const validator = validators.get(discovery) ?? new SchemaValidator();
  validators.set(discovery, validator);
  const problems: Record<SchemaProblem['kind'], string[]> = { invalid: [], 'invalid-pattern': [], unportable: [] };
  let schemaCount = 0;
  for (const [index, tool] of (await getCompleteListings(context, 'tools')).flatMap(({ items }) => items).entries()) {
    if (index % BATCH_SIZE === BATCH_SIZE - 1) await yieldToEventLoop(undefined, { signal: http.signal });
    for (const field of tool.outputSchema == null ? ['inputSchema'] : ['inputSchema', 'outputSchema']) {
      const problem = await validator.findProblem(tool[field], revision >= DEFAULT_DIALECT_SINCE);
      if (problem) problems[problem.kind].push(`the ${field} of ${quoteValue(tool.name)} ${problem.reason}`);
      if (problem?.kind !== 'unportable') schemaCount++;
    }
  }
  return { problems, schemaCount };
});

function assertNoProblems(problems: string[], expected: string, actual: string, level?: 'SHOULD'): void {
  const detail = `In detail, ${formatTruncatedList(problems, '; ')}.`;
  assertThat(problems.length === 0, { subject: 'tools/list', expected, actual, detail, level, exchanges: [] });
}

const schemasCompile = defineCheck({
  id: 'schemas-compile',
  requirement: {
    level: 'MUST',
    summary:
      'Each input and output schema is valid in its dialect, and its references resolve. A `pattern` that is not a regular expression is a warning.',
    specPath: SCHEMA_SPEC,
  },
  prerequisites: { capabilities: ['tools'] },
  fix: 'Correct the schema, or declare its dialect with $schema.',
  async run(context) {
    const { problems, schemaCount } = await validateSchemas(context);
    if (schemaCount === 0) throw new Skip('no-schemas', 'No schema could be validated.');
    assertNoProblems(problems.invalid, 'valid schemas', 'an invalid schema');
    assertNoProblems(problems['invalid-pattern'], 'valid patterns', 'an invalid pattern', 'SHOULD');
    return `Each validated schema (${schemaCount}) is valid in its dialect.`;
  },
});

const schemasPortable = defineCheck({
  id: 'schemas-portable',
  requirement: {
    level: 'ADVISORY',
    summary:
      'No schema declares an unknown dialect, refers to a URL, or has a pattern in a syntax other than ECMA-262.',
    specPath: SCHEMA_SPEC,
  },
  prerequisites: { capabilities: ['tools'] },
  fix: 'Write the schema in JSON Schema 2020-12, with referenced schemas under $defs and ECMA-262 patterns.',
  async run(context) {
    const { problems } = await validateSchemas(context);
    assertNoProblems(problems.unportable, 'portable schemas', 'a schema that a client may not support');
  },
});

export const catalogue: Probe = {
  name: 'probe/catalogue',
  summary: 'The lists of tools, prompts and resources are complete and valid.',
  prerequisites: { someCapability: ['tools', 'prompts', 'resources'] },
  checks: [paginationEnds, uniqueNames, schemasCompile, schemasPortable],
};
