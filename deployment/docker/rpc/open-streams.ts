import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from '../../../runner/mcp/agent.js';
import { type Endpoint, RecordingHttpClient } from '../../../runner/mcp/http-client.js';
import { McpClient } from '../../../runner/mcp/session.js';
import type { Exchange } from '../../../runner/model/check.js';
import { getErrorMessage, TestbedError } from '../../../runner/model/errors.js';
import type { Revision } from '../../../runner/model/revision.js';
import { waitUntil } from '../../../runner/util/wait-until.js';

/** Some servers send a stream's headers only with its first event. The request is open regardless. */
const HEADERS_WAIT_MS = 1000;

async function openStream(http: RecordingHttpClient, revision: Revision): Promise<Exchange[]> {
  const client = await McpClient.open(http, revision);
  const opened = client.openStream();
  const exchanges = http.exchanges.slice(-1);
  const response = await Promise.race([opened, sleep(HEADERS_WAIT_MS)]);
  if (!response || (response.ok && response.isStream)) return exchanges;
  response.close();
  return [];
}

/** Opens the long-lived stream of each revision on `hostname`, with the path, Host and headers of `endpoint`. */
export async function openStreams(
  endpoint: Endpoint,
  revisions: Revision[],
  hostname: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Exchange[]> {
  const url = Object.assign(new URL(endpoint.url), { hostname });
  // After a success, the streams stay open until `signal` aborts.
  const controller = new AbortController();
  const createClient = (): RecordingHttpClient =>
    new RecordingHttpClient(
      { ...endpoint, url, agent: createAgent(url) },
      AbortSignal.any([controller.signal, signal]),
    );
  let exchanges: Exchange[][] | undefined;
  let lastError: unknown = `It did not respond within ${timeoutMs / 1000} s.`;
  const tryOpen = async (): Promise<boolean> => {
    try {
      exchanges = await Promise.all(revisions.map((revision) => openStream(createClient(), revision)));
    } catch (error) {
      lastError = error;
    }
    return !!exchanges;
  };
  if (!(await waitUntil(tryOpen, { intervalMs: 50, timeoutMs, signal }))) controller.abort();
  if (!exchanges) throw new TestbedError(getErrorMessage(lastError));
  return exchanges.flat();
}
