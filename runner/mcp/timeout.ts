import { type Endpoint, RecordingHttpClient } from './http-client.js';

/** The abort reason of `runWithTimeout`. */
export class TimeoutError extends Error {
  constructor(seconds: number) {
    super(`no response within ${Number(seconds.toFixed(1))} s`);
  }
}

/** Progress extends a timeout to at most this multiple of it, so that an endless sequence of requests still ends. */
const MAX_TIMEOUT_MULTIPLE = 20;

/**
 * Calls `onTimeout` when `client` has started no request for `seconds`. A timeout therefore bounds one request, and
 * not the total of a slow server's responses. Returns a function that stops the timer.
 */
export function startProgressTimer(client: RecordingHttpClient, seconds: number, onTimeout: () => void): () => void {
  const timeoutMs = seconds * 1000;
  const finalDeadline = performance.now() + timeoutMs * MAX_TIMEOUT_MULTIPLE;
  const checkProgress = (): void => {
    const remainingMs = Math.min(client.lastProgressTime + timeoutMs, finalDeadline) - performance.now();
    if (remainingMs > 0) timer = setTimeout(checkProgress, remainingMs);
    else onTimeout();
  };
  let timer = setTimeout(checkProgress, timeoutMs);
  return () => clearTimeout(timer);
}

/** Runs `work` with a new HTTP client, which is aborted after `seconds` without progress and closed afterwards. */
export async function runWithTimeout<Result>(
  seconds: number,
  endpoint: Endpoint,
  signal: AbortSignal,
  work: (httpClient: RecordingHttpClient) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const httpClient = new RecordingHttpClient(endpoint, AbortSignal.any([signal, deadline.signal]));
  const stopTimer = startProgressTimer(httpClient, seconds, () => deadline.abort(new TimeoutError(seconds)));
  try {
    return await work(httpClient);
  } catch (error) {
    throw httpClient.signal.aborted ? httpClient.signal.reason : error;
  } finally {
    stopTimer();
    await httpClient.close();
  }
}
