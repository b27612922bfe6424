import { omit } from 'es-toolkit';
import type { Prerequisites } from '../../engine/prerequisites.js';
import { INVALID_PARAMS, isJson, type Json, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import { McpClient, type RpcResponse } from '../../mcp/session.js';
import { assertResult, assertThat, getResponseDetails, NotApplicable, quoteValue, Skip } from '../assertions.js';
import { getMethodCheck, skipIfForbidden } from '../capabilities.js';
import { type CheckContext, defineSetup } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { toJson } from '../traffic/connection.js';
import { verifyVariants } from '../wire/raw-requests.js';
import { isServerFault } from './allowed-calls.js';
import { listAllowedItems, matchesTemplate } from './allowed-items.js';
import { getCallSession } from './call-session.js';
import { getPromptErrorDeviations } from './prompts.js';
import { assertArgumentsOptional, assertErrorCode } from './requests.js';

/** The value of a required prompt argument that is not configured. It is also valid as a number. */
const GENERATED_VALUE = '1';

const listArguments = (prompt: Json): Json[] =>
  Array.isArray(prompt.arguments) ? prompt.arguments.filter(isJson) : [];

const listRequiredNames = (prompt: Json): string[] =>
  listArguments(prompt).flatMap(({ name, required }) => (required === true ? [String(name)] : []));

function getArguments({ job: { access } }: CheckContext, prompt: Json): { values: Json; isGenerated: boolean } {
  const name = String(prompt.name);
  if (Object.hasOwn(access.promptArguments, name))
    return { values: access.promptArguments[name] as Json, isGenerated: false };
  const entries = listRequiredNames(prompt).map((key) => [key, GENERATED_VALUE]);
  return { values: Object.fromEntries(entries), isGenerated: entries.length > 0 };
}

async function sendItemRequest(context: CheckContext, method: string, params: Json): Promise<RpcResponse> {
  const response = await (await getCallSession(context)).client.sendRequest(method, params);
  skipIfForbidden(method, response.status);
  // The traffic checks verify that a client without capabilities is not asked for the same input.
  if (response.result?.inputRequests)
    await (await McpClient.open(context.http, context.revision, {})).sendRequest(method, params);
  return response;
}

function assertArrayResult(subject: string, result: Json, key: string): void {
  if (result.resultType === 'input_required') throw new Skip('needs-client-input', `${subject} needs client input.`);
  assertThat(Array.isArray(result[key]), { subject, expected: `a result with ${key}`, actual: `no ${key} array` });
}

const promptSucceeds = defineCheck({
  id: 'prompt-succeeds',
  requirement: {
    level: 'MUST',
    summary:
      'Each allowed prompt returns `messages`, whose embedded resources have a MIME type. Error -32602 for generated arguments is a warning.',
    specPath: 'server/prompts#getting-a-prompt',
  },
  dependsOn: [getMethodCheck('prompts/get')],
  fix: 'Fix the prompt or, if it needs other arguments, set them under promptArguments in testbed.yaml.',
  async run(context) {
    for (const prompt of listAllowedItems(context, 'prompts')) {
      const { values, isGenerated } = getArguments(context, prompt);
      const subject = `prompts/get ${quoteValue(prompt.name)}${isGenerated ? ` with the generated arguments ${quoteValue(values)}` : ''}`;
      const response = await sendItemRequest(context, 'prompts/get', { name: prompt.name, arguments: values });
      const level = isGenerated && response.error?.code === INVALID_PARAMS ? 'SHOULD' : 'MUST';
      assertThat(response.result, { subject, expected: 'a result', ...getResponseDetails(response), level });
      assertArrayResult(subject, response.result, 'messages');
      for (const { resource } of (response.result.messages as unknown[]).map((it) => toJson(toJson(it).content))) {
        assertThat(!isJson(resource) || resource.mimeType !== undefined, {
          subject: `An embedded resource of ${subject}`,
          expected: 'a mimeType',
          actual: 'none',
          specPath: 'server/prompts#embedded-resources',
        });
      }
    }
  },
});

const promptMissingArgument = defineCheck({
  id: 'prompt-missing-argument',
  requirement: {
    level: 'SHOULD',
    summary: 'An allowed prompt without a required argument gets error -32602.',
    specPath: 'server/prompts#error-handling',
  },
  dependsOn: [promptSucceeds],
  fix: 'Validate the arguments before building the prompt, and respond with error -32602.',
  async run(context) {
    const prompts = listAllowedItems(context, 'prompts').filter((prompt) => listRequiredNames(prompt).length > 0);
    if (prompts.length === 0) throw new NotApplicable('no-constraints', 'No allowed prompt has a required argument.');
    for (const prompt of prompts) {
      // The last one is omitted, as a server may validate only the first.
      const omitted = listRequiredNames(prompt).at(-1) as string;
      const params = { name: prompt.name, arguments: omit(getArguments(context, prompt).values, [omitted]) };
      const subject = `prompts/get ${quoteValue(prompt.name)} without the argument ${quoteValue(omitted)}`;
      const response = await sendItemRequest(context, 'prompts/get', params);
      assertErrorCode(subject, response, getPromptErrorDeviations(context.revision));
    }
  },
});

const promptArgumentsOptional = defineCheck({
  id: 'prompt-arguments-optional',
  requirement: {
    level: 'MUST',
    summary: 'A prompt that needs no argument is served without `arguments`, as with `{}`.',
    specPath: 'server/prompts#getting-a-prompt',
  },
  dependsOn: [promptSucceeds],
  fix: 'Treat a missing arguments member as {}.',
  async run(context) {
    const { name } = listAllowedItems(context, 'prompts').find((it) => listRequiredNames(it).length === 0) ?? {};
    if (name === undefined) throw new NotApplicable('has-arguments', 'Each allowed prompt has a required argument.');
    await assertArgumentsOptional(`prompts/get ${quoteValue(name)}`, (values) =>
      sendItemRequest(context, 'prompts/get', { name, arguments: values }),
    );
  },
});

async function assertCompletions(context: CheckContext, ref: Json, argumentNames: unknown[]): Promise<void> {
  for (const name of argumentNames) {
    const response = await sendItemRequest(context, 'completion/complete', { ref, argument: { name, value: '' } });
    assertResult(`completion/complete for ${quoteValue(name)} of ${quoteValue(ref.name ?? ref.uri)}`, response);
  }
}

const promptCompletion = defineCheck({
  id: 'prompt-completion',
  requirement: {
    level: 'MUST',
    summary: 'A completion for each argument of an allowed prompt gets a result.',
    specPath: 'server/utilities/completion',
  },
  prerequisites: { capabilities: ['completions'] },
  dependsOn: [getMethodCheck('completion/complete')],
  fix: 'Respond with { completion: { values: [] } } when there is nothing to suggest.',
  async run(context) {
    const prompts = listAllowedItems(context, 'prompts').filter((prompt) => listArguments(prompt).length > 0);
    if (prompts.length === 0) throw new NotApplicable('no-arguments', 'No allowed prompt has an argument.');
    for (const prompt of prompts) {
      const names = listArguments(prompt).map(({ name }) => name);
      await assertCompletions(context, { type: 'ref/prompt', name: prompt.name }, names);
    }
  },
});

const templateCompletion = defineCheck({
  ...promptCompletion,
  id: 'template-completion',
  requirement: {
    ...promptCompletion.requirement,
    summary: 'A completion for each variable of the template of an allowed resource gets a result.',
  },
  async run(context) {
    const uris = listAllowedItems(context, 'resources').map(({ uri }) => String(uri));
    const templates = context.profile.resourceTemplates.items
      .map(({ uriTemplate }) => String(uriTemplate))
      .filter((template) => uris.some((uri) => matchesTemplate(template, uri)));
    if (templates.length === 0) throw new NotApplicable('no-template', 'No allowed resource matches a template.');
    for (const uri of templates) {
      const names = [...uri.matchAll(/\{[+#./;?&]?([\w.]+)/g)].map(([, name]) => name);
      await assertCompletions(context, { type: 'ref/resource', uri }, names);
    }
  },
});

const resourceSucceeds = defineCheck({
  id: 'resource-succeeds',
  requirement: {
    level: 'MUST',
    summary: 'Each allowed resource returns `contents`.',
    specPath: 'server/resources#reading-resources',
  },
  fix: 'Serve every resource that resources/list names. For a template, allow the URI of a resource that exists.',
  async run(context) {
    for (const { uri } of listAllowedItems(context, 'resources')) {
      const subject = `resources/read ${quoteValue(uri)}`;
      assertArrayResult(
        subject,
        assertResult(subject, await sendItemRequest(context, 'resources/read', { uri })),
        'contents',
      );
    }
  },
});

const SUBSCRIPTIONS = {
  capabilities: ['resources.subscribe'],
  revisions: { until: '2025-11-25' },
} satisfies Prerequisites;
const SUBSCRIPTION_SPEC = 'server/resources#subscriptions';
const SUBSCRIPTION_FIX =
  'Respond to resources/subscribe and resources/unsubscribe for a listed resource with the result {}.';

const subscribeToResources = defineSetup(async (context) => {
  const subscriptions: { uri: unknown; response: RpcResponse }[] = [];
  for (const { uri } of listAllowedItems(context, 'resources')) {
    subscriptions.push({ uri, response: await sendItemRequest(context, 'resources/subscribe', { uri }) });
  }
  return subscriptions;
});

/** Runs before the first tool calls, so that the traffic checks see the updates that they cause. */
export const resourceSubscription: CheckDefinition = defineCheck({
  id: 'resource-subscription',
  requirement: {
    level: 'MUST',
    summary: 'An allowed resource can be subscribed to. A refusal of that one resource is advisory.',
    specPath: SUBSCRIPTION_SPEC,
  },
  prerequisites: SUBSCRIPTIONS,
  dependsOn: [resourceSucceeds, getMethodCheck('resources/subscribe')],
  fix: SUBSCRIPTION_FIX,
  run: async (context) =>
    verifyVariants(await subscribeToResources(context), async ({ uri, response }) =>
      assertThat(response.result, {
        subject: `resources/subscribe ${quoteValue(uri)}`,
        expected: 'a result',
        ...getResponseDetails(response),
        level: isServerFault(response) || response.error?.code === METHOD_NOT_FOUND ? 'MUST' : 'ADVISORY',
      }),
    ),
});

/** Runs before the last tool calls, so that the traffic checks see an update that should have stopped. */
export const resourceUnsubscription: CheckDefinition = defineCheck({
  id: 'resource-unsubscription',
  requirement: {
    level: 'MUST',
    summary: 'A subscription to an allowed resource can be ended.',
    specPath: SUBSCRIPTION_SPEC,
  },
  prerequisites: SUBSCRIPTIONS,
  dependsOn: [resourceSubscription, getMethodCheck('resources/unsubscribe')],
  fix: SUBSCRIPTION_FIX,
  async run(context) {
    const subscriptions = (await subscribeToResources(context)).filter(({ response }) => response.result);
    if (subscriptions.length === 0) throw new NotApplicable('no-subscription', 'The server refused each subscription.');
    for (const { uri } of subscriptions) {
      assertResult(
        `resources/unsubscribe ${quoteValue(uri)}`,
        await sendItemRequest(context, 'resources/unsubscribe', { uri }),
      );
    }
  },
});

export const itemReadChecks: CheckDefinition[] = [
  promptSucceeds,
  promptMissingArgument,
  promptArgumentsOptional,
  promptCompletion,
  resourceSucceeds,
  templateCompletion,
];
