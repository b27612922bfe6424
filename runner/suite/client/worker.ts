import { aborted } from 'node:util';
import { startProcessGroup } from '../../io/process-group.js';
import { ProcessLog } from '../../io/process-log.js';
import { connectRpc } from '../../io/rpc.js';
import type { Secrets } from '../../model/secrets.js';
import { getLoopbackNoProxyEnv } from '../../util/proxy-env.js';
import { type ClientDriver, type ClientExit, toClientExit } from './driver.js';
import { WORKER_FLAG, type WorkerFunctions } from './worker-protocol.js';

/** Runs every scenario in one process of `program`, which saves a process start for each. */
export function createWorkerDriver(program: string, secrets: Secrets): ClientDriver {
  const worker = startProcessGroup([process.execPath, program, WORKER_FLAG], { env: getLoopbackNoProxyEnv() });
  const workerLog = new ProcessLog(secrets).follow(worker.stderr);
  const rpc = connectRpc<WorkerFunctions, object>({}, worker.stdout, worker.stdin);

  return {
    async run({ url, env, log, signal }): Promise<ClientExit | undefined> {
      const result = await Promise.race([rpc.runScenario(url, env), worker.ended, aborted(signal, worker)]);
      if (typeof result === 'object') {
        log.write(result.output);
        return toClientExit(result.exitCode);
      }
      log.write(workerLog.getTail());
      return typeof result === 'string' ? { kind: 'crash', description: result } : undefined;
    },
    dispose: worker.stop,
  };
}
