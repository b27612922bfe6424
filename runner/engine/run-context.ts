import type { Finding, ScenarioKey } from '../model/check.js';
import type { ErrorDetails } from '../model/errors.js';
import type { RunSettings } from '../model/job.js';
import type { RunError } from '../model/run-result.js';
import type { Secrets } from '../model/secrets.js';
import type { Scheduler } from './scheduler.js';

/** All output of a scenario source. Events are plain data, not yet redacted, so a runner container can forward them. */
export type RunEvent =
  | { type: 'result'; key: ScenarioKey; findings: Finding[] }
  /** `path` is relative to the output directory. `content` other than a string is written as JSON. */
  | { type: 'file'; path: string; content: string | object }
  | { type: 'error'; error: RunError }
  /** Ends the test of the target with this error. */
  | { type: 'abort'; error: ErrorDetails }
  /** A sentence for `notCovered`. */
  | { type: 'note'; text: string }
  | { type: 'status'; message: string };

/** What the scenarios of one target share. */
export interface RunContext {
  settings: RunSettings;
  scheduler: Scheduler;
  secrets: Secrets;
  /** Aborts when the run is interrupted or the target can no longer be tested. */
  signal: AbortSignal;
  emit(event: RunEvent): void;
  /** Reports that the server has stopped responding, so that its exit is not a run error, and may restart it. */
  recoverServer?(shouldRestart: boolean): Promise<{ exit?: ErrorDetails; isRestarted: boolean }>;
}
