import { setTimeout as sleep } from 'node:timers/promises';
import type { HandshakeOutcome } from '../../../runner/engine/replica.js';
import { createAgent } from '../../../runner/mcp/agent.js';
import { HttpResponse } from '../../../runner/mcp/http-response.js';
import { buildHandshakeRequest, toRpcResponse } from '../../../runner/mcp/session.js';
import { runWithTimeout } from '../../../runner/mcp/timeout.js';
import { TestbedError } from '../../../runner/model/errors.js';
import type { Revision } from '../../../runner/model/revision.js';

/** How discovery reached the server. It is plain data, so that a sidecar container can receive it. */
export interface HandshakeSettings {
  url: string;
  host: string;
  headers: Record<string, string>;
  revision: Revision;
  timeoutSeconds: number;
}

/** Sends a handshake to `hostname` on a new connection. The last byte of the body waits for `pauseBody`. */
export function sendHandshake(
  settings: HandshakeSettings,
  hostname: string,
  pauseBody?: () => Promise<void>,
): Promise<HandshakeOutcome> {
  const url = Object.assign(new URL(settings.url), { hostname });
  const endpoint = { ...settings, url, agent: createAgent(url) };
  const { method, headers, body } = buildHandshakeRequest(settings.revision);
  const bytes = Buffer.from(JSON.stringify(body));
  const request = { method, headers: Object.entries(headers), body: bytes, pauseBody };
  return runWithTimeout(settings.timeoutSeconds, endpoint, new AbortController().signal, async (http) => {
    const response = await http
      .open(request)
      .then((raw) => toRpcResponse(new HttpResponse(raw)))
      .catch(() => undefined);
    return { isServed: !!response?.result, status: response?.status, exchanges: [...http.exchanges] };
  });
}

/**
 * Repeats the handshake until `hostname` answers it. Throws after `timeoutMs`, or when `signal` aborts: another target's
 * container may get that address next, and must not receive these headers.
 */
export async function waitForHandshake(
  settings: HandshakeSettings,
  hostname: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const { isServed, status } = await sendHandshake(settings, hostname);
    if (isServed) return;
    if (Date.now() > deadline)
      throw new TestbedError(`The handshake got ${status ? `HTTP ${status}` : 'no response'}.`);
    await sleep(100, undefined, { signal });
  }
}

/** Sends a handshake without its last byte. The returned function sends that byte, and returns the outcome. */
export async function startPartialRequest(
  settings: HandshakeSettings,
  hostname: string,
): Promise<() => Promise<HandshakeOutcome>> {
  let resumeBody = (): void => {};
  let reportPause = (): void => {};
  const paused = new Promise<void>((resolve) => (reportPause = resolve));
  const outcome = sendHandshake(settings, hostname, () => {
    reportPause();
    return new Promise((resolve) => (resumeBody = resolve));
  });
  await Promise.race([paused, outcome]);
  // The response to a later request shows that the server has accepted and read the partial one.
  await sendHandshake(settings, hostname);
  return () => {
    resumeBody();
    return outcome;
  };
}
