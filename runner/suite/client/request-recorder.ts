/**
 * Preloaded into the suite's process with `--require`, to record the requests that its mock servers receive. The
 * suite's results do not show whether a client connected. It subscribes to a diagnostics channel and changes nothing.
 */
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { dirname } from 'node:path';
import { getTrafficPath, type RecordedRequest } from './traffic.js';

/** Limits for one mock server, so that a client cannot exhaust memory or disk space. */
const MAX_REQUESTS = 200;
const MAX_BODY_BYTES = 64 * 1024;

const workDirectory = dirname(process.argv[process.argv.indexOf('-o') + 1] ?? '');
const requestCounts = new Map<number, number>();

subscribe('http.server.request.start', (event) => {
  const { request, response } = event as { request: IncomingMessage; response: ServerResponse };
  const port = request.socket.localPort ?? 0;
  const index = requestCounts.get(port) ?? 0;
  if (index === MAX_REQUESTS) return;
  requestCounts.set(port, index + 1);

  const { method = '', url: path = '', rawHeaders } = request;
  const recordFields = (fields: Omit<RecordedRequest, 'index'>): void =>
    appendFileSync(getTrafficPath(workDirectory, port), `${JSON.stringify({ index, ...fields })}\n`);
  recordFields({ method, path, rawHeaders });

  let body = Buffer.alloc(0);
  // Unlike `on`, `prependListener` does not start the flow, so the mock still reads the body when it chooses.
  request.prependListener('data', (chunk: Buffer | string) => {
    if (body.length < MAX_BODY_BYTES) body = Buffer.concat([body, Buffer.from(chunk)]);
  });
  request.once('end', () => recordFields({ body: body.toString() }));
  response.once('close', () => response.headersSent && recordFields({ status: response.statusCode }));
});
