import pLimit, { type LimitFunction } from 'p-limit';

/** Server scenarios mostly wait for responses, so several share a core. */
const SCENARIOS_PER_CORE = 4;
const MAX_SCENARIOS = 16;

export type QueueKind =
  'target' | 'suite-start' | 'short-batch' | 'client' | 'suite' | 'probe' | 'exclusive' | 'unlimited';

/** Every concurrency limit of a run. All are derived from `--concurrency`. */
export class Scheduler {
  readonly limits: Record<QueueKind, number>;
  readonly #queues = new Map<string, LimitFunction>();

  constructor(concurrency: number) {
    const scenarioLimit = concurrency === 1 ? 1 : Math.min(MAX_SCENARIOS, concurrency * SCENARIOS_PER_CORE);
    this.limits = {
      target: concurrency,
      'suite-start': concurrency,
      // One core is left for the probes.
      'short-batch': Math.max(1, concurrency - 1),
      client: concurrency,
      suite: scenarioLimit,
      probe: scenarioLimit,
      exclusive: 1,
      unlimited: Number.POSITIVE_INFINITY,
    };
  }

  /** Returns the first-in, first-out queue of `kind`. Each `key` has its own; without one, the whole run shares it. */
  getQueue(kind: QueueKind, key = ''): LimitFunction {
    const name = `${kind}/${key}`;
    const queue = this.#queues.get(name) ?? pLimit(this.limits[kind]);
    this.#queues.set(name, queue);
    return queue;
  }
}

/** Waits for a slot of `queue`, and returns the function that releases it. */
export function acquireSlot(queue: LimitFunction): Promise<() => void> {
  return new Promise((resolve) => queue(() => new Promise<void>(resolve)));
}

/** A first-in, first-out queue whose limit may change while it runs. */
export class AdaptiveQueue {
  readonly #waiting: (() => void)[] = [];
  #activeCount = 0;

  constructor(private readonly getLimit: () => number) {}

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.#startWaiting();
    });
    return work().finally(() => {
      this.#activeCount--;
      this.#startWaiting();
    });
  }

  #startWaiting(): void {
    while (this.#waiting.length > 0 && this.#activeCount < this.getLimit()) {
      this.#activeCount++;
      this.#waiting.shift()?.();
    }
  }
}
