import { findRpcMethod } from '../../mcp/json-rpc.js';
import { getFeature } from '../../model/fixture-features.js';
import type { BlockedRequest } from './request-filter.js';

/**
 * `server-stateless` opens a subscription, calls a trigger tool and waits 1.5 s for a list change. If the relay blocks
 * the trigger, the check is decided by the missing fixture, so the wait is ended. The first subscription is left open:
 * the checks of the acknowledgment and of subscription ids read all of it.
 */
export class ListChangeWaits {
  #subscriptionCount = 0;
  #closeStream: (() => void) | undefined;

  addStream(requestBody: Buffer, closeStream: () => void): void {
    if (findRpcMethod(requestBody.toString()) !== 'subscriptions/listen') return;
    if (this.#subscriptionCount++ > 0) this.#closeStream = closeStream;
  }

  handleBlockedRequest({ name = '' }: BlockedRequest): void {
    if (getFeature(name) === 'list-changes') this.#closeStream?.();
  }
}
