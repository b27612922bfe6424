import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { noop } from 'es-toolkit';
import type { Exchange } from '../model/check.js';
import { getErrorMessage } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { REDACTED } from '../model/secrets.js';
import { truncateAtWord } from '../model/truncate.js';
import { pairHeaders } from './headers.js';

/** Response headers that may repeat the request's URL. */
const URL_HEADERS = /^(location|content-location|link|refresh|www-authenticate)$/i;

export class BodyLimitError extends Error {
  constructor() {
    super(`a response exceeded the limit of ${LIMITS.bodyBytes / 2 ** 20} MB`);
  }
}

const exchangeErrors = new WeakMap<Exchange, unknown>();

/** Returns the error object that `exchange.error` describes, so that callers need not match its text. */
export function getExchangeError(exchange: Exchange): unknown {
  return exchangeErrors.get(exchange);
}

export function recordError(exchange: Exchange, error: unknown, message: string = getErrorMessage(error)): void {
  exchange.error = message;
  exchangeErrors.set(exchange, error);
}

/** Replaces every query value of each URL in `text`, because any of them may be a credential. Names are kept. */
export function redactQueryValues(text: string): string {
  const redactParameter = (parameter: string): string =>
    parameter && (/^[^=]*=(?=[^=])/.exec(parameter)?.[0] ?? '') + REDACTED;
  return text.replace(/\?([^\s"#>]+)/g, (_, query: string) => `?${query.split('&').map(redactParameter).join('&')}`);
}

/** Returns the body of `response`, limited to `LIMITS.bodyBytes`, and records its start in `exchange`. */
export function recordResponse(response: IncomingMessage, exchange: Exchange, signal: AbortSignal): Readable {
  const encoding = response.headers['content-encoding'];
  const record = {
    status: response.statusCode ?? 0,
    headers: Object.fromEntries(
      pairHeaders(response.rawHeaders).map(([name, value]) => [
        name,
        URL_HEADERS.test(name) ? redactQueryValues(value) : value,
      ]),
    ),
    body: encoding ? `[${encoding}]` : '',
  };
  exchange.response = record;
  const recordedBytes = LIMITS.excerptBytes * 4;
  let start: Buffer = Buffer.alloc(0);
  let bytes = 0;
  // `pipeline` with a Transform would do the same, for a quarter of the CPU time of a whole request.
  const body = new Readable({
    read: () => response.resume(),
    destroy(error, done) {
      response.destroy();
      done(error);
    },
  }).on('error', noop);
  const failBody = (error: NodeJS.ErrnoException): void => {
    if (!body.destroyed && !signal.aborted)
      recordError(exchange, error, error.code === 'ECONNRESET' ? 'the connection closed mid-response' : error.message);
    body.destroy(error);
  };
  response.on('data', (chunk: Buffer) => {
    if (!encoding && bytes <= recordedBytes) {
      start = Buffer.concat([start, chunk.subarray(0, recordedBytes)]);
      record.body = truncateAtWord(start.toString());
    }
    bytes += chunk.length;
    if (bytes > LIMITS.bodyBytes) failBody(new BodyLimitError());
    else if (!body.push(chunk)) response.pause();
  });
  response.on('end', () => body.push(null)).on('error', failBody);
  return body;
}
