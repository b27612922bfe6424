import { setImmediate as nextTurn } from 'node:timers/promises';
import { inspect } from 'node:util';
import { parentPort, workerData } from 'node:worker_threads';
import { createJiti } from 'jiti/static';
import { getErrorMessage } from '../model/errors.js';
import { ContractClient } from './client.js';
import * as helpers from './helpers.js';
import { setHost } from './host.js';
import type { ContractInput, WorkerMessage } from './protocol.js';

// Runs one contract against one server. In a worker thread, the contract can neither block nor exit the run.

const { file, url, target, revision, acknowledged }: ContractInput = workerData;
const client = new ContractClient(revision);
const passedByLabel = new Map<string, boolean>();

function postMessage(message: WorkerMessage): void {
  parentPort?.postMessage(message);
}

function formatValue(value: unknown): string {
  try {
    return JSON.stringify(value) ?? inspect(value);
  } catch {
    return inspect(value, { maxStringLength: null });
  }
}

function recordCheck(passed: boolean, label: string, actual: unknown): void {
  if (passedByLabel.has(label) && (passed || !passedByLabel.get(label))) return;
  passedByLabel.set(label, passed);
  if (passed) {
    postMessage({ type: 'check', passed, label });
    return;
  }
  Atomics.store(acknowledged, 0, 0);
  postMessage({
    type: 'check',
    passed,
    label,
    actual: actual === undefined ? actual : formatValue(actual),
    stack: new Error().stack,
  });
  Atomics.wait(acknowledged, 0, 0);
}

async function loadContract(): Promise<helpers.Contract> {
  // The helpers are supplied, so a contract also runs where this package is not installed beside it.
  const virtualModules = { 'mcp-testbed/contract': helpers };
  const jiti = createJiti(file, { virtualModules, fsCache: false, tsconfigPaths: true });
  const exported = await jiti.import(file, { default: true });
  if (typeof exported === 'function') return exported as helpers.Contract;
  throw new Error('its default export is not a function. Write: export default contract(async ({ client }) => { … })');
}

/** Ends the thread with `process.exit`, which flushes its output. */
function exitThread(message: WorkerMessage): never {
  postMessage(message);
  process.exit();
}

function exitWithError(error: unknown): never {
  exitThread({ type: 'threw', message: getErrorMessage(error), stack: (error as Error | undefined)?.stack });
}

Error.stackTraceLimit = 50;
process.on('uncaughtException', exitWithError);
setHost({ recordCheck, isServerError: (error) => client.serverErrors.has(error as object) });
try {
  const run = await loadContract();
  postMessage({ type: 'loaded' });
  await client.connectToUrl(url);
  await run({ client, target, revision });
  await nextTurn();
  exitThread({ type: 'ended', pendingRequestCount: client.pendingRequestCount });
} catch (error) {
  exitWithError(error);
}
