import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RecordingHttpClient } from '../mcp/http-client.js';
import { type HttpRequest, sendHttpRequest } from '../mcp/http-response.js';
import { MISSING_CLIENT_CAPABILITY } from '../mcp/json-rpc.js';
import { McpClient, UnexpectedResponseError } from '../mcp/session.js';
import { assertResult, NotApplicable } from './assertions.js';
import type { CheckContext } from './context.js';
import { listDeclaredKinds } from './listings.js';
import { defineCheck, type Probe } from './probe.js';

const LOG_LEVEL = 'error';

const createCapabilityError = (): NotApplicable =>
  new NotApplicable('client-capability-required', 'The server requires a client capability.');

async function startHandshake({ http, revision }: CheckContext): Promise<McpClient> {
  try {
    return await McpClient.startHandshake(http, revision, {});
  } catch (error) {
    const isRefusal = error instanceof UnexpectedResponseError && error.answer.error && error.answer.status < 500;
    throw isRefusal ? createCapabilityError() : error;
  }
}

/** Its requests also give `probe/traffic` the messages that the other probes do not cause. */
const listsServed = defineCheck({
  id: 'lists-served',
  requirement: {
    level: 'MUST',
    summary: 'A list request with a progress token gets a result.',
    specPath: { '2025-03-26': 'basic/utilities/progress', '2026-07-28': 'basic/patterns/progress' },
  },
  fix: 'Accept _meta in every request, and do not assume that the client has a capability.',
  getWaitMs: ({ job }) => 2 * job.settings.timeouts.unsolicitedMessageMs,
  async run(context) {
    const { http, profile, timeouts } = context;
    const waitForMessages = (): Promise<void> =>
      sleep(timeouts.unsolicitedMessageMs, undefined, { signal: http.signal });
    // These responses stay open, so that `probe/traffic` sees all that they carry. They are no evidence for this check.
    const background = new RecordingHttpClient(http.endpoint, http.signal);
    const startRequest = (request: HttpRequest): void => void sendHttpRequest(background, request).catch(() => {});
    const client = await startHandshake(context);
    const { hasSessions, controlMethod } = client.wireFormat;
    const openStream = (): void => startRequest(client.buildStreamRequest());

    if (hasSessions) {
      openStream();
      await waitForMessages();
      await client.sendNotification('notifications/initialized');
      if (profile.capabilities.includes('logging')) await client.sendRequest('logging/setLevel', { level: LOG_LEVEL });
    }
    const methods = listDeclaredKinds(profile).flatMap(({ key, method }) => (profile[key].error ? [] : method));
    const logLevel = !hasSessions && { 'io.modelcontextprotocol/logLevel': LOG_LEVEL };
    for (const method of methods) {
      const response = await client.sendRequest(method, { _meta: { progressToken: randomUUID(), ...logLevel } });
      if (response.error?.code === MISSING_CLIENT_CAPABILITY) throw createCapabilityError();
      assertResult(`${method} with a progress token, from a client without capabilities`, response);
    }
    if (!hasSessions) openStream();
    for (const method of [controlMethod, ...methods]) {
      startRequest(client.buildRequest(method, { _meta: { progressToken: randomUUID() } }));
    }
    await waitForMessages();
    if (methods.length === 0) throw new NotApplicable('no-lists', 'The server has no list that discovery could read.');
  },
});

export const minimalClient: Probe = {
  name: 'probe/minimal-client',
  summary: 'The server serves a client that declares no capabilities.',
  checks: [listsServed],
};
