/** What attribution needs to know about a check that fails on the proxy lane. */
export interface CheckTraits {
  /** The requests go directly to the replicas, so the proxy cannot be the cause. */
  bypassesProxy?: true;
  /** The result depends on the server receiving this request header unchanged. */
  guardHeader?: 'Host' | 'Origin';
  /** The property of a long-lived stream that the check measures. */
  stream?: 'delivery' | 'compressed-delivery' | 'idle';
}

/** Returns the traits of a probe's check, or undefined if `scenario` is not a probe. */
export type TraitLookup = (check: { scenario: string; id: string }) => CheckTraits | undefined;
