import { INVALID_PARAMS, isJson, type Json, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { assertThat, formatTruncatedList, getResponseDetails, quoteValue, Skip } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { isCredentialName } from '../credential-names.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { invalidParams } from '../wire/invalid-messages.js';
import { assertErrorCode, sendRequest } from './requests.js';

export const HTTP_TOKEN: RegExp = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_KEYWORD = 'x-mcp-header';
/** Keywords whose values are data, and keywords whose values map names to schemas. */
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];
const MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

export interface HeaderAnnotation {
  name: unknown;
  schema: Json;
  /** The property names that lead to `schema`, or undefined if another keyword is on the path. */
  path: string[] | undefined;
}

/** Lists the `x-mcp-header` annotations of a schema, at any depth. */
export function listHeaderAnnotations(schema: unknown, path: string[] | null = []): HeaderAnnotation[] {
  if (Array.isArray(schema)) return schema.flatMap((item) => listHeaderAnnotations(item, null));
  if (!isJson(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]): HeaderAnnotation[] => {
    if (keyword === HEADER_KEYWORD) return [{ name: value, schema, path: path ?? undefined }];
    if (DATA_KEYWORDS.includes(keyword)) return [];
    if (!MAP_KEYWORDS.includes(keyword) || !isJson(value)) return listHeaderAnnotations(value, null);
    return Object.entries(value).flatMap(([name, child]) =>
      listHeaderAnnotations(child, keyword === 'properties' && path ? [...path, name] : null),
    );
  });
}

function getTools({ profile: { tools } }: CheckContext): Json[] {
  if (tools.error) throw new Skip('listing-failed', 'tools/list could not be read.');
  return tools.items;
}

export const unknownTool: CheckDefinition = defineCheck({
  id: 'unknown-tool',
  requirement: {
    level: 'SHOULD',
    summary:
      '`tools/call` with an unknown name gets a JSON-RPC error. A 5xx or a missing method is a failure, and a code other than -32602 is advisory.',
    specPath: 'server/tools#error-handling',
  },
  // The dependency runs only on the direct lane, so a failure on the other would be attributed to the proxy.
  prerequisites: { capabilities: ['tools'], lane: 'direct' },
  dependsOn: [invalidParams],
  fix: 'Implement tools/call, and respond to an unknown tool name with error -32602.',
  async run(context) {
    const name = createUnknownName();
    const response = await sendRequest(context, 'tools/call', { name, arguments: {} });
    const { status, result, error } = response;
    const subject = 'tools/call with an unknown name';
    if (!error || status >= 500) {
      return assertErrorCode(subject, response, {
        result: result?.isError === true && SDK_DEVIATIONS.unknownToolResult,
      });
    }
    // Some servers use -32601 for an unknown name, and only the error message distinguishes the two cases.
    const namesTool = new RegExp(`${name}|\\btool\\b`, 'i').test(String(error.message));
    assertThat(error.code === INVALID_PARAMS, {
      subject,
      expected: `error ${INVALID_PARAMS}`,
      ...getResponseDetails(response),
      level: error.code === METHOD_NOT_FOUND && !namesTool ? 'MUST' : 'ADVISORY',
    });
  },
});

const toolNames = defineCheck({
  id: 'tool-names',
  requirement: {
    level: 'SHOULD',
    summary: 'Each tool name, on every page, has 1 to 128 characters from `A-Z a-z 0-9 _ - .`.',
    specPath: 'server/tools#tool-names',
  },
  prerequisites: { capabilities: ['tools'], revisions: { since: '2025-11-25' } },
  fix: 'Name each tool with 1 to 128 letters, digits, "_", "-" and ".".',
  async run(context) {
    const names = getTools(context).map(({ name }) => name);
    const invalid = names.filter((name) => typeof name === 'string' && !/^[\w.-]{1,128}$/.test(name));
    const detail = `Invalid names: ${formatTruncatedList(invalid.map(quoteValue))}.`;
    assertThat(invalid.length === 0, {
      subject: 'tools/list',
      expected: 'valid names',
      actual: 'an invalid name',
      detail,
    });
  },
});

export const headerAnnotations: CheckDefinition = defineCheck({
  id: 'header-annotations',
  requirement: {
    level: 'MUST',
    summary:
      'Each `x-mcp-header` is a unique header name, on a string, integer or boolean that is reached only through `properties`.',
    specPath: 'server/tools#x-mcp-header',
  },
  prerequisites: { capabilities: ['tools'], revisions: { since: '2026-07-28' } },
  fix: 'Correct or remove the annotation: clients must exclude a tool that has an invalid one.',
  async run(context) {
    for (const tool of getTools(context)) {
      const seen = new Set<string>();
      for (const { name, schema, path } of listHeaderAnnotations(tool.inputSchema)) {
        const subject = `${HEADER_KEYWORD} ${quoteValue(name)} of the tool ${quoteValue(tool.name)}`;
        const isToken = typeof name === 'string' && HTTP_TOKEN.test(name);
        assertThat(isToken, { subject, expected: 'an HTTP header name', actual: 'another value' });
        assertThat(!seen.has(name.toLowerCase()), { subject, expected: 'a unique name', actual: 'a duplicate' });
        seen.add(name.toLowerCase());
        assertThat(path?.length, { subject, expected: 'a path of only "properties"', actual: 'another location' });
        // Without "type", as with a nullable property that uses anyOf, the type is not known here.
        const types = [schema.type ?? []].flat().filter((type) => type !== 'null');
        const isPrimitive = types.every((type) => ['string', 'integer', 'boolean'].includes(type as string));
        assertThat(isPrimitive, { subject, expected: 'a string, integer or boolean', actual: quoteValue(schema.type) });
      }
    }
  },
});

const headerSecrets = defineCheck({
  id: 'header-secrets',
  requirement: {
    level: 'SHOULD',
    summary: 'No parameter that is named as a credential, such as `password`, has an `x-mcp-header`.',
    specPath: 'server/tools#x-mcp-header',
  },
  prerequisites: headerAnnotations.prerequisites,
  fix: 'Remove the annotation: intermediaries can read and log a header.',
  async run(context) {
    for (const tool of getTools(context)) {
      for (const { path = [] } of listHeaderAnnotations(tool.inputSchema)) {
        assertThat(!isCredentialName(path.at(-1) ?? ''), {
          subject: `The parameter ${quoteValue(path.join('.'))} of the tool ${quoteValue(tool.name)}`,
          expected: `no ${HEADER_KEYWORD} on a credential`,
          actual: 'that annotation',
        });
      }
    }
  },
});

export const toolChecks: CheckDefinition[] = [unknownTool, toolNames, headerAnnotations, headerSecrets];
