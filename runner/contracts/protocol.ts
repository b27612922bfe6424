import type { Revision } from '../model/revision.js';

/** The `workerData` of a contract's thread. */
export interface ContractInput {
  /** An absolute path. */
  file: string;
  /** The relay's URL. The relay adds the credentials, so the contract never sees them. */
  url: string;
  target: string;
  revision: Revision;
  /** Set to 1 once a failed check is recorded. The thread waits for it, so that no later request is attached. */
  acknowledged: Int32Array;
}

/** What the thread posts. `stack` is used to find the line in the contract. */
export type WorkerMessage =
  | { type: 'check'; passed: boolean; label: string; actual?: string; stack?: string }
  | { type: 'loaded' }
  | { type: 'threw'; message: string; stack?: string }
  | { type: 'ended'; pendingRequestCount: number };
