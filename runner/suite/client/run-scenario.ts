import { ProcessLog } from '../../io/process-log.js';
import { isSecretName, type Secrets } from '../../model/secrets.js';
import type { ClientDriver, ClientExit } from './driver.js';
import type { MockProcess, MockResult } from './mock-server.js';
import type { ClientScenario } from './schedule.js';

/** The result of running the client once against a mock server. */
export interface ClientResult extends MockResult {
  exit: ClientExit;
  log: ProcessLog;
}

/** What the scenarios of one client share. */
export interface ClientContext {
  driver: ClientDriver;
  secrets: Secrets;
  /** For one scenario, from the start of the client. */
  timeoutSeconds: number;
  signal: AbortSignal;
}

/** A client that prints its context would otherwise put keys and tokens into reports, which secret scanners flag. */
function addContextSecrets(context: string, secrets: Secrets): void {
  for (const [name, value] of Object.entries(JSON.parse(context || '{}'))) {
    const isCredential = isSecretName(name) && !name.endsWith('_endpoint');
    if (isCredential && typeof value === 'string') secrets.add(value);
  }
}

export async function runClientScenario(
  key: ClientScenario,
  mockProcess: MockProcess,
  { driver, secrets, timeoutSeconds, signal }: ClientContext,
): Promise<ClientResult> {
  const { url, context, collectResult } = await mockProcess.openServer(key.scenario);
  addContextSecrets(context, secrets);
  const env = {
    MCP_CONFORMANCE_SCENARIO: key.scenario,
    MCP_CONFORMANCE_PROTOCOL_VERSION: key.revision,
    ...(context && { MCP_CONFORMANCE_CONTEXT: context }),
  };
  const log = new ProcessLog(secrets);

  signal.throwIfAborted();
  const controller = new AbortController();
  const abortClient = (): void => controller.abort();
  const timer = setTimeout(abortClient, timeoutSeconds * 1000);
  signal.addEventListener('abort', abortClient);
  const exit = await driver.run({ url, env, log, signal: controller.signal }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', abortClient);
  });
  signal.throwIfAborted();

  const timeoutExit: ClientExit = {
    kind: 'timeout',
    description: `timed out: it was still running after ${timeoutSeconds} s`,
  };
  return { ...(await collectResult()), exit: exit ?? timeoutExit, log };
}
