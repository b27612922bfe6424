import { xor } from 'es-toolkit';
import type { Json } from '../mcp/json-rpc.js';
import type { Finding } from '../model/check.js';
import { truncateAtWord } from '../model/truncate.js';
import { formatCount, truncateLines } from '../util/text.js';
import { diffArguments, diffHints, diffPresence } from './definition-diff.js';
import { toId } from './names.js';
import { type Change, diffSchemas } from './schema-diff.js';
import { UnsupportedSchemaError } from './schema-reader.js';

const MAX_DIFFERENCE_COUNT = 20;

/** The tools and prompts of a server, by name. Resources are data, so two implementations may list different ones. */
export interface Catalogue {
  tools: Map<string, Json>;
  prompts: Map<string, Json>;
}

const normalizeName = (name: string): string => name.toLowerCase().replace(/[-_. ]/g, '');

/** Pairs an extra name with a missing name that differs only in case or separators. */
function describeNames(extraNames: string[], missingNames: string[], reference: string): string[] {
  const unpaired = new Set(missingNames.toSorted());
  const missingByKey = new Map(missingNames.map((name) => [normalizeName(name), name]));
  const descriptions = extraNames.toSorted().map((name) => {
    const counterpart = missingByKey.get(normalizeName(name));
    return counterpart !== undefined && unpaired.delete(counterpart)
      ? `${name} here is named ${counterpart} on ${reference}`
      : `${name} is here but not on ${reference}`;
  });
  return [...descriptions, ...[...unpaired].map((name) => `${name} is on ${reference} but missing here`)];
}

/** Converts a path in a schema to the path of the value, such as `orders[].id`. */
function formatValuePath(path: string[]): string {
  let text = '';
  for (let index = 0; index < path.length; index++) {
    const keyword = path[index];
    if (keyword === 'items') text += '[]';
    else
      text += `${text && '.'}${keyword === 'properties' ? path[++index] : keyword === 'additionalProperties' ? '*' : keyword}`;
  }
  return text || 'the root';
}

/** `before` describes the target `reference`. */
export function describeDifferences(changes: Change[], reference: string): string[] {
  const listPaths = (side: 'before' | 'after'): string[] =>
    changes.flatMap((change) =>
      change.aspect === 'presence' && change[side] === 'absent' ? formatValuePath(change.path) : [],
    );
  const valueChanges = changes.filter(
    ({ aspect, before, after }) => aspect !== 'presence' || ![before, after].includes('absent'),
  );
  return [
    ...describeNames(listPaths('before'), listPaths('after'), reference),
    ...valueChanges.map(
      ({ path, before, after }) => `${formatValuePath(path)} is ${after} here and ${before} on ${reference}`,
    ),
  ];
}

function listCommonItems(
  actual: Map<string, Json>,
  expected: Map<string, Json>,
): [name: string, actual: Json, expected: Json][] {
  return [...actual].flatMap(([name, item]): [string, Json, Json][] =>
    expected.has(name) ? [[name, item, expected.get(name) as Json]] : [],
  );
}

/** Compares `actual` with `expected`, the catalogue of the target `reference`: the names, and each aspect of each item. */
export function compareCatalogues(
  actual: Catalogue,
  expected: Catalogue,
  reference: string,
  redact: (text: string) => string,
): Finding[] {
  const createFinding = (
    label: string,
    subject: string,
    listChanges: () => Change[],
    summary: string[] = [],
  ): Finding => {
    const id = toId(redact(label));
    const formatMessage = (text: string): string => truncateAtWord(redact(`${subject} ${text}.`));
    try {
      const changes = listChanges();
      const differences = truncateLines(
        [...summary, ...describeDifferences(changes, reference)],
        MAX_DIFFERENCE_COUNT,
      ).join('; ');
      if (!differences) return { id, status: 'pass', message: formatMessage(`are the same as on ${reference}`) };
      return {
        id,
        status: 'fail',
        message: formatMessage(`differ: ${differences}`),
        reason: {
          code: 'catalogue-differs',
          actual: truncateAtWord(
            redact(changes.map(({ path, after }) => `${formatValuePath(path)}=${after}`).join(' ')),
          ),
        },
        fix: `Make this server and ${reference} offer the same interface, so that they are interchangeable.`,
      };
    } catch (error) {
      if (!(error instanceof UnsupportedSchemaError)) throw error;
      const message = formatMessage(`could not be compared with ${reference}: ${error.message}`);
      return { id, status: 'warn', message, reason: { code: 'unsupported-schema' } };
    }
  };
  const compareAspect = (name: string, aspect: string, listChanges: () => Change[]): Finding =>
    createFinding(`${name} ${aspect}`, `The ${aspect.replace('output', 'output fields')} of ${name}`, listChanges);

  const nameFindings = (['tools', 'prompts'] as const).flatMap((kind) => {
    const [actualNames, expectedNames] = [[...actual[kind].keys()], [...expected[kind].keys()]];
    if (actualNames.length + expectedNames.length === 0) return [];
    const formatSize = ({ length }: string[]): string =>
      length > 0 ? formatCount(length, kind.slice(0, -1)) : `no ${kind}`;
    const isOneEmpty = actualNames.length === 0 || expectedNames.length === 0;
    const summary = isOneEmpty
      ? [`this server lists ${formatSize(actualNames)} and ${reference} lists ${formatSize(expectedNames)}`]
      : [];
    const listChanges = (): Change[] =>
      xor(actualNames, expectedNames).flatMap((name) =>
        diffPresence(['properties', name], expected[kind].has(name), actual[kind].has(name)),
      );
    return createFinding(kind, `The ${kind}`, listChanges, summary);
  });
  const toolFindings = listCommonItems(actual.tools, expected.tools).flatMap(([name, tool, expectedTool]) => [
    compareAspect(name, 'parameters', () => diffSchemas(expectedTool.inputSchema, tool.inputSchema, 'equivalence')),
    compareAspect(name, 'annotations', () => diffHints(expectedTool, tool)),
    ...(tool.outputSchema && expectedTool.outputSchema
      ? [compareAspect(name, 'output', () => diffSchemas(expectedTool.outputSchema, tool.outputSchema, 'equivalence'))]
      : []),
  ]);
  const promptFindings = listCommonItems(actual.prompts, expected.prompts).map(([name, prompt, expectedPrompt]) =>
    compareAspect(name, 'arguments', () => diffArguments(expectedPrompt, prompt, 'equivalence')),
  );
  return [...nameFindings, ...toolFindings, ...promptFindings];
}
