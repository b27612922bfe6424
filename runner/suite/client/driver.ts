import type { ProcessLog } from '../../io/process-log.js';

/** The input of the client for one scenario. */
export interface ClientInvocation {
  url: string;
  env: Record<string, string>;
  /** Receives the client's output. */
  log: ProcessLog;
  /** Aborts when the scenario times out or the run is interrupted. */
  signal: AbortSignal;
}

export interface ClientExit {
  /** `error` is a non-zero exit code. `crash` is a signal, or the exit of a worker. */
  kind: 'clean' | 'error' | 'crash' | 'not-started' | 'timeout';
  /** Completes "The client …", such as "exited with code 1". */
  description: string;
}

export interface ClientDriver {
  /** Resolves to undefined if `invocation.signal` aborts first. */
  run(invocation: ClientInvocation): Promise<ClientExit | undefined>;
  dispose(): Promise<void>;
}

export function toClientExit(exitCode: number): ClientExit {
  return { kind: exitCode === 0 ? 'clean' : 'error', description: `exited with code ${exitCode}` };
}
