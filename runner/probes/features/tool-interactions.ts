import { randomInt } from 'node:crypto';
import { isEqual, noop } from 'es-toolkit';
import { isStateless, STATELESS_SINCE } from '../../model/revision.js';
import { assertResult, assertThat, getResponseDetails, NotApplicable } from '../assertions.js';
import { getClient } from '../context.js';
import { statelessLists } from '../lifecycle.js';
import { listDeclaredKinds } from '../listings.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { waitOrDetectBuffering } from '../stream-monitor.js';
import { callAllowedTools, callTool, listSuccessfulCalls } from './allowed-calls.js';
import { getCallSession, readIdentities } from './call-session.js';

/** On stdio, the traffic checks count a message as late once two of these have been answered. */
const CONTROL_REQUEST_COUNT = 3;

const listChanged = defineCheck({
  id: 'list-changed',
  requirement: {
    level: 'SHOULD',
    summary: 'A server that declares `listChanged` notifies a list that changes during the tool calls.',
    specPath: 'server/tools#list-changed-notification',
  },
  prerequisites: { someCapability: ['tools.listChanged', 'prompts.listChanged', 'resources.listChanged'] },
  fix: 'Send the list_changed notification after each change of the list, or do not declare listChanged.',
  async run(context) {
    await callAllowedTools(context);
    const { client, streams, watchedLists } = await getCallSession(context);
    let changeCount = 0;
    for (const { kind, identities, notified } of watchedLists) {
      const current = await readIdentities(client, kind);
      if (!identities || !current || isEqual(current, identities)) continue;
      const hasChannel = streams.some(({ isOpen }) => isOpen) && (isStateless(context.revision) || client.id);
      if (context.transport === 'http' && !hasChannel) {
        throw new NotApplicable('no-stream', 'The server offers no stream for the notification.');
      }
      changeCount++;
      const outcome = await waitOrDetectBuffering(client, notified, context.timeouts.controlRequestIntervalMs);
      assertThat(outcome !== 'buffered', {
        subject: `${kind.method} changed during the calls of the allowed tools`,
        expected: `notifications/${kind.capability}/list_changed`,
        actual: 'no such notification',
        specPath: `server/${kind.capability}#list-changed-notification`,
        exchanges: [],
      });
    }
    if (changeCount === 0) throw new NotApplicable('no-list-change', 'No allowed tool changed a list.');
  },
});

const listsUnchanged = defineCheck({
  id: 'lists-unchanged',
  requirement: {
    level: 'MUST',
    summary: 'Without `listChanged`, the tool calls change neither the list of tools nor that of prompts.',
    specPath: 'server/tools#capabilities',
  },
  prerequisites: { revisions: { since: STATELESS_SINCE }, lane: 'direct' },
  dependsOn: [statelessLists],
  fix: 'Do not add or remove an item as a side effect of a request. If the list changes over time, declare listChanged and notify.',
  async run(context) {
    const { profile } = context;
    // A tool may create a resource, and a notified change counts as one over time.
    const kinds = listDeclaredKinds(profile).filter(
      ({ key, capability }) =>
        capability !== 'resources' && !profile[key].error && !profile.capabilities.includes(`${key}.listChanged`),
    );
    await callAllowedTools(context);
    if (kinds.length === 0)
      throw new NotApplicable('lists-may-change', 'The server declares listChanged for each list.');
    for (const kind of kinds) {
      const original = profile[kind.key].items.map((item) => String(item[kind.identity])).sort();
      // This client has the capabilities with which discovery read the list.
      const current = await readIdentities(await getClient(context), kind);
      assertThat(!current || isEqual(current, original), {
        subject: `${kind.method} after the calls of the allowed tools`,
        expected: 'the same items as before',
        actual: 'other items',
        specPath: `server/${kind.capability}#capabilities`,
      });
    }
  },
});

const toolCancellation = defineCheck({
  id: 'tool-cancellation',
  requirement: {
    level: 'MUST',
    summary: 'The server keeps serving after a call of an allowed tool is cancelled.',
    specPath: { '2025-03-26': 'basic/utilities/cancellation', '2026-07-28': 'basic/patterns/cancellation' },
  },
  fix: 'Handle the cancellation inside the request: stop the tool or let it finish, and catch the errors of both.',
  async run(context) {
    const calls = await listSuccessfulCalls(context);
    const { client } = await getCallSession(context);
    const { controlMethod, hasSessions } = client.wireFormat;
    for (const call of calls) {
      const id = client.buildRequest(controlMethod).body?.id as number;
      const controller = new AbortController();
      // The other calls have a string as their token.
      const params = { _meta: { progressToken: randomInt(1, 2 ** 31) } };
      callTool(client, call, params, { id, signal: controller.signal }).catch(noop);
      await client.sendRequest(controlMethod);
      const subject = `The cancellation of ${call.subject}`;
      // Otherwise a client cancels by closing the stream, which the stdio bridge translates.
      if (hasSessions && context.transport === 'http') {
        const response = await client.sendNotification('notifications/cancelled', { requestId: id });
        assertThat(response.status < 500, { subject, expected: 'no server error', ...getResponseDetails(response) });
      } else controller.abort();
      for (let count = 0; count < CONTROL_REQUEST_COUNT; count++) {
        assertResult(
          `${controlMethod} after the cancellation of ${call.subject}`,
          await client.sendRequest(controlMethod),
        );
      }
    }
  },
});

export const toolInteractionChecks: CheckDefinition[] = [listChanged, listsUnchanged, toolCancellation];
