import { kebabCase } from 'es-toolkit';
import type { RevisionRange } from '../engine/prerequisites.js';
import { type Json, METHOD_NOT_FOUND } from '../mcp/json-rpc.js';
import { LIST_KINDS } from '../mcp/listing.js';
import type { RpcResponse } from '../mcp/session.js';
import { AssertionFailure, assertResult, assertThat, Skip } from './assertions.js';
import { getClient } from './context.js';
import { getStreamHeadersWaitMs, requireConclusive, tryRequest } from './http-outcome.js';
import { getErrorDetails, getFirstPage, isUnimplemented } from './listings.js';
import { type CheckDefinition, defineCheck, type Probe } from './probe.js';

const fix = 'Implement the method, or stop declaring the capability: clients call every declared method.';

/** Methods with side effects get a name that does not exist, so they change nothing. */
const UNKNOWN_NAME = 'mcp-testbed-no-such-thing';
const UNKNOWN_URI = `test://${UNKNOWN_NAME}`;

/** Whether the error comes from the method's handler, and says that the named item does not exist. */
function isItemNotFound({ status, error }: RpcResponse): boolean {
  if (!error) return false;
  if (error.code !== METHOD_NOT_FOUND) return status === 200 || error.code === -32602 || error.code === -32002;
  // Some handlers use -32601 for an unknown name, and only the error message distinguishes the two cases.
  const pattern = `${UNKNOWN_NAME}|unknown (prompt|resource|task)\\b|(prompt|resource|task) not found`;
  return new RegExp(pattern, 'i').test(String(error.message));
}

export function skipIfForbidden(method: string, status: number): void {
  if (status === 403) throw new Skip('forbidden', `${method} got HTTP 403: the credentials do not permit it.`);
}

export const listChecks: CheckDefinition[] = LIST_KINDS.map((kind) => {
  const { key, capability, method } = kind;
  // No revision requires a server without templates to list them, although many clients ask.
  const isOptional = key === 'resourceTemplates';
  const summary = `A server that declares \`${capability}\` answers \`${method}\`.`;
  return defineCheck({
    id: kebabCase(method),
    requirement: {
      level: 'MUST',
      summary: isOptional ? `${summary} Error -32601 is advisory.` : summary,
      specPath: `server/${capability}#capabilities`,
    },
    prerequisites: { capabilities: [capability] },
    fix,
    async run(context) {
      const { error } = await getFirstPage(context, kind);
      if (!error) return;
      throw new AssertionFailure({
        subject: `${method}, with the ${capability} capability declared`,
        expected: 'a list',
        ...getErrorDetails(error),
        level: isOptional && isUnimplemented(error) ? 'ADVISORY' : 'MUST',
      });
    },
  });
});

const toolsNotEmpty = defineCheck({
  id: 'tools-not-empty',
  requirement: {
    level: 'ADVISORY',
    summary: 'A server that declares `tools` lists at least one.',
    specPath: 'server/tools#capabilities',
  },
  prerequisites: { capabilities: ['tools'] },
  fix: 'Verify that the tools are registered in this build and visible to these credentials, or drop the capability.',
  async run(context) {
    const { isEmpty, error } = await getFirstPage(context, LIST_KINDS[0]);
    if (error) throw new Skip('listing-failed', 'tools/list failed: see tools-list.');
    assertThat(!isEmpty, { subject: 'tools/list', expected: 'at least one tool', actual: 'an empty list' });
  },
});

type MethodRow = [capability: string, method: string, specPath: string, params?: Json, revisions?: RevisionRange];
const STATEFUL: RevisionRange = { until: '2025-11-25' };
const WITH_TASKS: RevisionRange = { since: '2025-11-25', until: '2025-11-25' };
const COMPLETION_PARAMS = { ref: { type: 'ref/prompt', name: UNKNOWN_NAME }, argument: { name: 'name', value: '' } };

const METHODS: MethodRow[] = [
  ['prompts', 'prompts/get', 'server/prompts', { name: UNKNOWN_NAME }],
  ['resources.subscribe', 'resources/subscribe', 'server/resources', { uri: UNKNOWN_URI }, STATEFUL],
  ['resources.subscribe', 'resources/unsubscribe', 'server/resources', { uri: UNKNOWN_URI }, STATEFUL],
  ['completions', 'completion/complete', 'server/utilities/completion', COMPLETION_PARAMS],
  ['logging', 'logging/setLevel', 'server/utilities/logging', { level: 'info' }, STATEFUL],
  ['tasks.list', 'tasks/list', 'basic/utilities/tasks', undefined, WITH_TASKS],
  ['tasks.cancel', 'tasks/cancel', 'basic/utilities/tasks', { taskId: UNKNOWN_NAME }, WITH_TASKS],
];

const methodChecks = METHODS.map(([capability, method, specPath, params, revisions]) =>
  defineCheck({
    id: kebabCase(method),
    requirement: {
      level: 'MUST',
      summary: `A server that declares \`${capability}\` answers \`${method}\`.`,
      specPath,
    },
    prerequisites: { capabilities: [capability], revisions },
    fix,
    async run(context) {
      const response = await (await getClient(context)).sendRequest(method, params);
      if (JSON.stringify(params ?? {}).includes(UNKNOWN_NAME) && isItemNotFound(response)) return;
      skipIfForbidden(method, response.status);
      assertResult(`${method}, with the ${capability} capability declared`, response);
    },
  }),
);

/** Returns the check that a declared capability answers `method`, for use in `dependsOn`. */
export function getMethodCheck(method: string): CheckDefinition {
  return methodChecks.find(({ id }) => id === kebabCase(method)) as CheckDefinition;
}

const subscriptionsListen = defineCheck({
  id: 'subscriptions-listen',
  requirement: {
    level: 'MUST',
    summary: 'A server that declares `resources.subscribe` answers `subscriptions/listen`.',
    specPath: 'basic/patterns/subscriptions',
  },
  prerequisites: { capabilities: ['resources.subscribe'], revisions: { since: '2026-07-28' } },
  fix,
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const method = 'subscriptions/listen';
    const params = { notifications: { resourceSubscriptions: [UNKNOWN_URI] } };
    const outcome = await tryRequest(context, (await getClient(context)).buildRequest(method, params));
    const { status, errorCode, actual } = outcome;
    requireConclusive(method, outcome);
    skipIfForbidden(method, status);
    const subject = `${method}, with the resources.subscribe capability declared`;
    const isMissing = status === 404 || status >= 500 || errorCode === METHOD_NOT_FOUND;
    assertThat(!isMissing, { subject, expected: 'an event stream', actual });
  },
});

const checks = [...listChecks, toolsNotEmpty, ...methodChecks, subscriptionsListen];

export const capabilities: Probe = {
  name: 'probe/capabilities',
  summary: 'Each declared capability answers its methods.',
  prerequisites: { someCapability: [...new Set(checks.flatMap((check) => check.prerequisites?.capabilities ?? []))] },
  checks,
};
