import { isJson, type Json } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { AssertionFailure, assertThat, getResponseDetails, NotApplicable, quoteValue, Skip } from '../assertions.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { findValueError } from '../schemas.js';
import { isZodIssueList } from '../wire/invalid-messages.js';
import { verifyVariants } from '../wire/raw-requests.js';
import {
  callAllowedTools,
  callTool,
  getInputSchema,
  isServerFault,
  listContent,
  listSuccessfulCalls,
} from './allowed-calls.js';
import { getCallSession } from './call-session.js';
import { assertArgumentsOptional } from './requests.js';
import { buildInvalidArguments } from './tool-arguments.js';
import { unknownTool } from './tools.js';

const SINCE_STRUCTURED = { revisions: { since: '2025-06-18' } } as const;

const toolSucceeds = defineCheck({
  id: 'tool-succeeds',
  requirement: {
    level: 'MUST',
    summary: 'Each allowed tool returns `content` without `isError`. A rejection of generated arguments is a warning.',
    specPath: 'server/tools#calling-tools',
  },
  fix: 'Fix the tool or, if it needs other arguments, set them under toolArguments in testbed.yaml.',
  async run(context) {
    const { calls, skipped } = await callAllowedTools(context);
    const failures = calls.flatMap(({ subject, values, isGenerated, response }) => {
      const { result } = response;
      if (Array.isArray(result?.content) && result.isError !== true) return [];
      const isToolError = result?.isError === true;
      const actual = isToolError ? 'a result with isError' : 'a result without content';
      const failure = new AssertionFailure({
        subject: `${subject} with ${isGenerated ? `the generated arguments ${quoteValue(values)}` : 'valid arguments'}`,
        expected: 'a successful result',
        ...getResponseDetails(response),
        ...(result && {
          actual,
          detail: isToolError ? `Result text: ${quoteValue(listContent(result)[0]?.text)}.` : undefined,
        }),
        level: isGenerated && (isToolError || !result) && !isServerFault(response) ? 'SHOULD' : 'MUST',
      });
      return [failure];
    });
    if (failures[0]) throw failures.find(({ details }) => details.level === 'MUST') ?? failures[0];
    if (skipped.length > 0) throw new Skip('tool-not-exercised', `Not exercised: ${skipped.join('; ')}.`);
  },
});

const toolInvalidArguments = defineCheck({
  id: 'tool-invalid-arguments',
  requirement: {
    level: 'MUST',
    summary: 'Arguments that violate `inputSchema` get an error or `isError`, and no 5xx. Error -32603 is a warning.',
    specPath: 'server/tools#security-considerations',
  },
  fix: 'Validate the arguments against inputSchema before running the tool.',
  async run(context) {
    const variants = [];
    for (const { tool, subject, values } of await listSuccessfulCalls(context)) {
      const invalidArguments = await buildInvalidArguments(getInputSchema(tool), values);
      variants.push(...invalidArguments.map((invalid) => ({ ...invalid, tool, subject })));
    }
    if (variants.length === 0) throw new NotApplicable('no-constraints', 'No allowed tool restricts its arguments.');
    await verifyVariants(variants, async ({ tool, subject, defect, values }) => {
      const response = await callTool((await getCallSession(context)).client, { tool, values });
      const { status, result, error } = response;
      const isRpcError = error && status < 500;
      assertThat(!isServerFault(response) && (!result || result.isError === true), {
        subject: `${subject} with ${defect}`,
        expected: 'error -32602 or a result with isError',
        ...getResponseDetails(response),
        level: isRpcError ? 'SHOULD' : 'MUST',
        deviation: isRpcError && isZodIssueList(error.message) ? SDK_DEVIATIONS.invalidParamsCode : undefined,
      });
    });
  },
});

const toolArgumentsOptional = defineCheck({
  id: 'tool-arguments-optional',
  requirement: {
    level: 'MUST',
    summary: 'A tool that needs no argument is served without `arguments`, as with `{}`.',
    specPath: 'server/tools#calling-tools',
  },
  fix: 'Treat a missing arguments member as {}.',
  async run(context) {
    const call = (await listSuccessfulCalls(context)).find(({ values }) => Object.keys(values).length === 0);
    if (!call) throw new NotApplicable('has-arguments', 'Each allowed tool has arguments.');
    const { client } = await getCallSession(context);
    await assertArgumentsOptional(call.subject, (values) => callTool(client, call, { arguments: values }));
  },
});

const toolOutputSchema = defineCheck({
  id: 'tool-output-schema',
  requirement: {
    level: 'MUST',
    summary: 'A tool with an `outputSchema` returns `structuredContent` that is valid against it.',
    specPath: 'server/tools#output-schema',
  },
  prerequisites: SINCE_STRUCTURED,
  fix: 'Return structuredContent that matches outputSchema, or correct the schema.',
  async run(context) {
    const calls = (await listSuccessfulCalls(context)).filter(({ tool }) => isJson(tool.outputSchema));
    if (calls.length === 0) throw new NotApplicable('no-output-schema', 'No allowed tool has an outputSchema.');
    for (const { tool, subject, result, response } of calls) {
      const failure = {
        subject,
        expected: 'structuredContent that matches outputSchema',
        exchanges: [response.exchange],
      };
      assertThat(result.structuredContent !== undefined, { ...failure, actual: 'no structuredContent' });
      const error = await findValueError(tool.outputSchema as Json, result.structuredContent);
      assertThat(!error, { ...failure, actual: 'a value that does not match', detail: `Cause: ${error}.` });
    }
  },
});

const toolStructuredText = defineCheck({
  id: 'tool-structured-text',
  requirement: {
    level: 'SHOULD',
    summary: 'A result with `structuredContent` also has a text block.',
    specPath: 'server/tools#structured-content',
  },
  prerequisites: SINCE_STRUCTURED,
  dependsOn: [toolSucceeds],
  fix: 'Also return the serialized JSON in a text block, for clients that do not read structuredContent.',
  async run(context) {
    const calls = (await listSuccessfulCalls(context)).filter(({ result }) => result.structuredContent !== undefined);
    if (calls.length === 0) throw new NotApplicable('no-structured-content', 'No result has structuredContent.');
    await verifyVariants(calls, async ({ subject, result, response }) => {
      const content = listContent(result);
      const isEmptyValue =
        content.length === 0 && /^\{"result":(null|\[\])\}$/.test(JSON.stringify(result.structuredContent));
      assertThat(
        content.some(({ type }) => type === 'text'),
        {
          subject,
          expected: 'a text block',
          actual: 'none',
          exchanges: [response.exchange],
          deviation: isEmptyValue ? SDK_DEVIATIONS.emptyValueWithoutText : undefined,
        },
      );
    });
  },
});

const toolEmbeddedResources = defineCheck({
  id: 'tool-embedded-resources',
  requirement: {
    level: 'SHOULD',
    summary: 'A server whose tools return embedded resources declares `resources`.',
    specPath: 'server/tools#embedded-resources',
  },
  prerequisites: SINCE_STRUCTURED,
  fix: 'Declare and implement the resources capability, or return the content as text.',
  async run(context) {
    const calls = await listSuccessfulCalls(context);
    const call = calls.find(({ result }) => listContent(result).some(({ type }) => type === 'resource'));
    if (!call) throw new NotApplicable('no-embedded-resource', 'No result has an embedded resource.');
    assertThat(context.profile.capabilities.includes('resources'), {
      subject: `${call.subject} returns an embedded resource`,
      expected: 'the resources capability',
      actual: 'no such capability',
      exchanges: [call.response.exchange],
    });
  },
});

const toolNameCase = defineCheck({
  id: 'tool-name-case',
  requirement: {
    level: 'SHOULD',
    summary: 'The name of an allowed tool in another letter case is an unknown name.',
    specPath: 'server/tools#tool-names',
  },
  prerequisites: { revisions: { since: '2025-11-25' } },
  dependsOn: [unknownTool],
  fix: 'Compare tool names exactly.',
  async run(context) {
    const names = context.profile.tools.items.map(({ name }) => String(name).toLowerCase());
    // If two listed names differ only in case, the changed name could be that of a tool that is not allowed.
    const call = (await listSuccessfulCalls(context)).find(({ tool }) => {
      const name = String(tool.name).toLowerCase();
      return /[a-z]/.test(name) && names.indexOf(name) === names.lastIndexOf(name);
    });
    if (!call) throw new NotApplicable('no-letters', 'No allowed name has another spelling.');
    const original = String(call.tool.name);
    const name = original === original.toUpperCase() ? original.toLowerCase() : original.toUpperCase();
    const response = await callTool((await getCallSession(context)).client, call, { name });
    assertThat(!response.result || response.result.isError === true, {
      subject: `tools/call ${quoteValue(name)}`,
      expected: 'the response for an unknown tool',
      ...getResponseDetails(response),
    });
  },
});

export const toolCallChecks: CheckDefinition[] = [
  toolSucceeds,
  toolOutputSchema,
  toolStructuredText,
  toolEmbeddedResources,
  toolInvalidArguments,
  toolArgumentsOptional,
  toolNameCase,
];
