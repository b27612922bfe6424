import { Readable } from 'node:stream';
import { pairHeaders } from './headers.js';
import type { RecordingHttpClient } from './http-client.js';

const BODYLESS_STATUSES = [204, 205, 304];

/**
 * Sends a Fetch API request through `http`, for a library that takes a custom `fetch`. The request goes to the client's
 * endpoint whatever the origin of its URL, and a redirect is not followed. A null in `headers` omits that header.
 */
export async function sendFetchRequest(
  http: RecordingHttpClient,
  request: Request,
  { path, headers }: { path?: string; headers?: Record<string, string | null> } = {},
): Promise<Response> {
  const { pathname, search } = new URL(request.url);
  const overrides = Object.entries(headers ?? {}).filter(([name]) => !request.headers.has(name));
  const response = await http.open(
    {
      method: request.method,
      path: path ?? pathname + search,
      headers: [...overrides, ...request.headers],
      body: request.body ? Buffer.from(await request.arrayBuffer()) : undefined,
    },
    AbortSignal.any([http.signal, request.signal]),
  );
  const { status, body, rawHeaders } = response;
  if (BODYLESS_STATUSES.includes(status)) body.resume();
  const stream = BODYLESS_STATUSES.includes(status) ? null : (Readable.toWeb(body) as ReadableStream);
  return new Response(stream, { status, headers: pairHeaders(rawHeaders) });
}
