import { cloneDeep, compact } from 'es-toolkit';
import { get, set, unset } from 'es-toolkit/compat';
import { HEADER_MISMATCH, type Json } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { encodeBase64Header, encodeHeaderValue } from '../../mcp/wire-format.js';
import { STATELESS_SINCE } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertThat, getResponseDetails, NotApplicable } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { findValueError } from '../schemas.js';
import { callTool, getInputSchema, getToolInputs, type ToolInput } from './allowed-calls.js';
import { getCallSession } from './call-session.js';
import { HTTP_TOKEN, headerAnnotations, listHeaderAnnotations } from './tools.js';

const prerequisites = { transport: 'http', revisions: { since: STATELESS_SINCE } } as const;
const CUSTOM_HEADER_SPEC = 'basic/transports/streamable-http#server-behavior-for-custom-headers';

/** A parameter of an allowed tool that has an `x-mcp-header`. */
interface HeaderParameter {
  input: ToolInput;
  header: string;
  path: string[];
  /** Its value among the valid arguments. */
  value: unknown;
}

async function listHeaderParameters(context: CheckContext): Promise<HeaderParameter[]> {
  return (await getToolInputs(context)).inputs.flatMap((input) =>
    listHeaderAnnotations(input.tool.inputSchema).flatMap(({ name, path }) =>
      path?.length && HTTP_TOKEN.test(String(name))
        ? [{ input, header: `Mcp-Param-${name}`, path, value: get(input.values, path) }]
        : [],
    ),
  );
}

/** Gives an optional parameter a value if it has none. Returns undefined if its schema accepts none of the samples. */
async function ensureValue(parameter: HeaderParameter): Promise<HeaderParameter | undefined> {
  const { input, path, value } = parameter;
  if (value !== undefined && value !== null) return parameter;
  for (const sample of ['example', 1, true]) {
    const values = set(cloneDeep(input.values), path, sample);
    if (!(await findValueError(getInputSchema(input.tool), values)))
      return { ...parameter, input: { ...input, values }, value: sample };
  }
  return undefined;
}

function buildOtherValue(value: unknown): string {
  if (typeof value === 'string') return 'mcp-testbed-other';
  return String(typeof value === 'boolean' ? !value : Number(value) + 1);
}

async function listParametersWithValues(context: CheckContext): Promise<HeaderParameter[]> {
  return compact(await Promise.all((await listHeaderParameters(context)).map(ensureValue)));
}

function assertMismatchError(subject: string, response: RpcResponse, deviation?: SdkDeviation): void {
  assertThat(response.status === 400 && response.error?.code === HEADER_MISMATCH, {
    subject,
    expected: `HTTP 400 with error ${HEADER_MISMATCH}`,
    ...getResponseDetails(response),
    deviation,
  });
}

const headerRequired = defineCheck({
  id: 'param-header-required',
  requirement: {
    level: 'MUST',
    summary: 'An `Mcp-Param` header that is missing or unlike its argument gets HTTP 400 and error -32020.',
    specPath: CUSTOM_HEADER_SPEC,
  },
  prerequisites,
  dependsOn: [headerAnnotations],
  fix: 'Compare each Mcp-Param header with its argument before running the tool, and reject a mismatch with 400 and error -32020.',
  async run(context) {
    const parameters = await listParametersWithValues(context);
    if (parameters.length === 0) throw new NotApplicable('no-header-argument', 'No argument has an x-mcp-header.');
    const { client } = await getCallSession(context);
    for (const { input, header, value } of parameters) {
      const text = String(value);
      const variants = {
        [`without ${header}`]: null,
        [`with another ${header}`]: buildOtherValue(value),
        [`with another ${header} in Base64`]: encodeBase64Header('mcp-testbed-other'),
        ...(typeof value === 'string' &&
          text !== text.toUpperCase() && { [`with ${header} in upper case`]: encodeHeaderValue(text.toUpperCase()) }),
      };
      for (const [variant, headerValue] of Object.entries(variants)) {
        const response = await callTool(client, input, undefined, { headers: { [header]: headerValue } });
        assertMismatchError(`${input.subject} ${variant}`, response);
      }
    }
  },
});

const headerOptional = defineCheck({
  id: 'param-header-optional',
  requirement: {
    level: 'MUST',
    summary: 'An argument that is absent or null needs no `Mcp-Param` header.',
    specPath: CUSTOM_HEADER_SPEC,
  },
  prerequisites,
  fix: 'Expect an Mcp-Param header only for an argument that has a value other than null.',
  async run(context) {
    let callCount = 0;
    for (const { input, header, path } of await listHeaderParameters(context)) {
      const absent = cloneDeep(input.values);
      unset(absent, path);
      const variants: Record<string, Json> = { absent, null: set(cloneDeep(input.values), path, null) };
      for (const [variant, values] of Object.entries(variants)) {
        if (await findValueError(getInputSchema(input.tool), values)) continue;
        const response = await callTool((await getCallSession(context)).client, { ...input, values });
        callCount++;
        assertThat(response.error?.code !== HEADER_MISMATCH, {
          subject: `${input.subject} without ${header}, whose argument is ${variant}`,
          expected: 'no header mismatch',
          ...getResponseDetails(response),
        });
      }
    }
    if (callCount === 0) throw new NotApplicable('no-header-argument', 'No optional argument has an x-mcp-header.');
  },
});

const headerEncoding = defineCheck({
  id: 'param-header-encoding',
  requirement: {
    level: 'MUST',
    summary: 'An `Mcp-Param` header in the Base64 format is decoded, and one with a non-ASCII character is rejected.',
    specPath: CUSTOM_HEADER_SPEC,
  },
  prerequisites,
  dependsOn: [headerRequired, headerOptional],
  fix: 'Reject a header with a character other than visible ASCII, space and tab. Decode =?base64?...?= as UTF-8 before comparing it.',
  async run(context) {
    const parameter = (await listParametersWithValues(context)).find(({ value }) => typeof value === 'string');
    if (!parameter) throw new NotApplicable('no-header-argument', 'No string has an x-mcp-header.');
    const { input, header, path, value } = parameter;
    const { client } = await getCallSession(context);
    const encoded = await callTool(client, input, undefined, {
      headers: { [header]: encodeBase64Header(String(value)) },
    });
    assertThat(encoded.error?.code !== HEADER_MISMATCH, {
      subject: `${input.subject} with ${header} in Base64`,
      expected: 'no header mismatch',
      ...getResponseDetails(encoded),
    });
    const text = 'mcp-testbed-é';
    const values = set(cloneDeep(input.values), path, text);
    const raw = await callTool(client, { ...input, values }, undefined, { headers: { [header]: text } });
    // An HTTP parser may reject the header itself, without a JSON-RPC error.
    if (raw.status === 400 && !raw.error) return;
    assertMismatchError(
      `${input.subject} with a non-ASCII character in ${header}`,
      raw,
      raw.status === 200 ? SDK_DEVIATIONS.nonAsciiHeader : undefined,
    );
  },
});

const headerInteger = defineCheck({
  id: 'param-header-integer',
  requirement: {
    level: 'SHOULD',
    summary: 'The header of an integer argument is compared as a number, so `42.0` matches 42.',
    specPath: 'basic/transports/streamable-http#server-validation',
  },
  prerequisites,
  dependsOn: [headerRequired, headerOptional],
  fix: 'Parse the header of an integer argument as a number before comparing it.',
  async run(context) {
    const parameters = (await listParametersWithValues(context)).filter(({ value }) => Number.isSafeInteger(value));
    if (parameters.length === 0) throw new NotApplicable('no-header-argument', 'No integer has an x-mcp-header.');
    const { client } = await getCallSession(context);
    for (const { input, header, value } of parameters) {
      const response = await callTool(client, input, undefined, { headers: { [header]: `${value}.0` } });
      assertThat(response.error?.code !== HEADER_MISMATCH, {
        subject: `${input.subject} with ${header}: ${value}.0`,
        expected: 'no header mismatch',
        ...getResponseDetails(response),
      });
    }
  },
});

export const toolHeaderChecks: CheckDefinition[] = [headerRequired, headerOptional, headerEncoding, headerInteger];
