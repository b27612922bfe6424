import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Timeouts } from '../model/timeouts.js';

/** The statuses with which a server says that it is at its capacity. */
export const OVERLOAD_STATUSES: readonly number[] = [429, 503];
const MAX_RETRIES = 10;
/** A server that rejects this many retries in a row, and accepts no other request meanwhile, is not recovering. */
const MAX_RETRIES_WITHOUT_PROGRESS = 3;
/** The concurrency limit after a rate limit, so that few requests compete when a pause ends. */
const RATE_LIMITED_CONCURRENCY = 2;
/** Each response without queueing raises the concurrency limit by this much. */
const RECOVERY_STEP = 0.05;

export interface ThrottledRequest {
  /** The JSON-RPC method, if the request has one. */
  rpcMethod: string | undefined;
  /** The request is an `initialize` that a server with free capacity would accept. */
  startsSession: boolean;
  send(): Promise<IncomingMessage>;
  /** Called with the time until which the request is held back, in `performance.now()` milliseconds. */
  onDelay(resumeTime: number): void;
  signal: AbortSignal;
}

/** Returns the delay that a `Retry-After` header requests, in seconds or as a date. */
export function parseRetryAfterMs(value: string | undefined): number | undefined {
  const delayMs = /^\d+(\.\d+)?$/.test(value ?? '') ? Number(value) * 1000 : Date.parse(value ?? '') - Date.now();
  return Number.isNaN(delayMs) ? undefined : Math.max(0, delayMs);
}

/**
 * Adapts a run to the capacity of one server. It repeats requests that the server rejects as overload, and derives
 * from latencies and rejections how many scenarios may run at once.
 */
export class Throttle {
  readonly #sessionIds = new Set<string>();
  /** Emits `release` when a session ends. */
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #minLatencyByMethod = new Map<string, number>();
  #maxLatencyMs = 0;
  #pendingCount = 0;
  #acceptedCount = 0;
  /** Retries have stopped helping. No request waits again until the server accepts one. */
  #isExhausted = false;
  #releaseCount = 0;
  #resumeTime = 0;
  #adaptiveLimit = Number.POSITIVE_INFINITY;
  #fixedLimit = Number.POSITIVE_INFINITY;

  constructor(private readonly timeouts: Timeouts) {}

  /** The number of scenarios that may run at once. It is infinite until the server shows a limit. */
  get concurrencyLimit(): number {
    return Math.max(1, Math.floor(Math.min(this.#adaptiveLimit, this.#fixedLimit)));
  }

  get sessionCount(): number {
    return this.#sessionIds.size;
  }

  /** Lowers `concurrencyLimit` for the rest of the run. */
  restrictConcurrency(limit: number): void {
    this.#fixedLimit = Math.min(this.#fixedLimit, limit);
  }

  /** Returns a fixed timeout, extended so that the slowest response so far would meet it. */
  extendTimeout(timeoutMs: number): number {
    return Math.ceil(timeoutMs + 2 * this.#maxLatencyMs);
  }

  addSession(sessionId: string): void {
    this.#sessionIds.add(sessionId);
  }

  removeSession(sessionId: string): void {
    if (!this.#sessionIds.delete(sessionId)) return;
    this.#releaseCount++;
    this.#events.emit('release');
  }

  /** Sends a request, and repeats it while the server is overloaded. Returns the last response. */
  async sendRequest(request: ThrottledRequest): Promise<IncomingMessage> {
    let sessionLimit = Number.POSITIVE_INFINITY;
    let retryCount = 0;
    let retriesWithoutProgress = 0;
    for (;;) {
      while (this.#resumeTime > performance.now()) await this.#waitUntil(this.#resumeTime, request);
      const releaseCount = this.#releaseCount;
      const response = await this.#measureLatency(request);
      if (!OVERLOAD_STATUSES.includes(response.statusCode ?? 0)) {
        this.#acceptedCount++;
        this.#isExhausted = false;
        // Some scenarios hold two sessions.
        this.restrictConcurrency(sessionLimit / 2);
        return response;
      }
      const retryAfterMs = parseRetryAfterMs(response.headers['retry-after']);
      const heldSessionCount = this.sessionCount + this.#releaseCount - releaseCount;
      const mayBeSessionLimit = request.startsSession && heldSessionCount > 0;
      if (mayBeSessionLimit && retryAfterMs === undefined) {
        sessionLimit = heldSessionCount;
        if (this.#releaseCount === releaseCount && !(await this.#waitForRelease(request))) return response;
        response.destroy();
        continue;
      }
      const delayMs = retryAfterMs ?? this.timeouts.rateLimitRetryMs;
      const isRetryable =
        (response.statusCode === 429 || retryAfterMs !== undefined) && delayMs <= this.timeouts.maxRetryAfterMs;
      if (!isRetryable || ++retryCount > MAX_RETRIES) return response;
      this.#isExhausted ||= ++retriesWithoutProgress > MAX_RETRIES_WITHOUT_PROGRESS;
      if (this.#isExhausted) return response;
      response.destroy();
      this.#adaptiveLimit = Math.min(this.#adaptiveLimit, RATE_LIMITED_CONCURRENCY);
      const acceptedCount = this.#acceptedCount;
      const resumeTime = performance.now() + delayMs;
      // At a session limit the other requests must continue, because they end sessions.
      if (!mayBeSessionLimit) this.#resumeTime = Math.max(this.#resumeTime, resumeTime);
      await this.#waitUntil(resumeTime, request);
      if (this.#acceptedCount > acceptedCount) retriesWithoutProgress = 0;
    }
  }

  async #waitUntil(resumeTime: number, { onDelay, signal }: ThrottledRequest): Promise<void> {
    onDelay(resumeTime);
    await sleep(Math.ceil(resumeTime - performance.now()) + 1, undefined, { signal });
  }

  /** Returns false if no session ends in time, as happens when every scenario that holds one waits for another. */
  async #waitForRelease({ onDelay, signal }: ThrottledRequest): Promise<boolean> {
    const timeoutMs = this.extendTimeout(this.timeouts.sessionReleaseMs);
    onDelay(performance.now() + timeoutMs);
    const controller = new AbortController();
    const options = { signal: AbortSignal.any([signal, controller.signal]) };
    const release = once(this.#events, 'release', options).then(() => true);
    return Promise.race([release, sleep(timeoutMs, false, options)]).finally(() => controller.abort());
  }

  async #measureLatency({ rpcMethod, send }: ThrottledRequest): Promise<IncomingMessage> {
    // A tool takes as long as its work, and the headers of a long-lived stream may come with its first event.
    if (!rpcMethod || rpcMethod === 'tools/call' || rpcMethod === 'subscriptions/listen') return send();
    const startTime = performance.now();
    const concurrency = ++this.#pendingCount;
    const response = await send().finally(() => this.#pendingCount--);
    if (response.statusCode === 200) this.#recordLatency(rpcMethod, performance.now() - startTime, concurrency);
    return response;
  }

  #recordLatency(rpcMethod: string, latencyMs: number, concurrency: number): void {
    const minLatencyMs = Math.min(latencyMs, this.#minLatencyByMethod.get(rpcMethod) ?? latencyMs);
    this.#minLatencyByMethod.set(rpcMethod, minLatencyMs);
    this.#maxLatencyMs = Math.max(this.#maxLatencyMs, latencyMs);
    const targetMs = minLatencyMs + Math.max(minLatencyMs, this.timeouts.queueDelayMs);
    // In a queue, latency is proportional to the number of requests ahead.
    if (latencyMs > targetMs) this.#adaptiveLimit = Math.min(this.#adaptiveLimit, (concurrency * targetMs) / latencyMs);
    else this.#adaptiveLimit += RECOVERY_STEP;
  }
}
