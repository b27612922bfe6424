/** With this flag, the client serves `WorkerFunctions` on stdin and stdout, through `connectRpc`. */
export const WORKER_FLAG = '--worker';

export interface WorkerFunctions {
  /** Returns the exit code and the output that the client would have with this argument and these variables. */
  runScenario(url: string, env: Record<string, string>): Promise<{ exitCode: number; output: string }>;
}
