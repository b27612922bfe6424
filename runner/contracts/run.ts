import { existsSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { assertServerAlive } from '../engine/liveness.js';
import type { RunContext } from '../engine/run-context.js';
import type { ProcessLog } from '../io/process-log.js';
import { createRateLimitError } from '../mcp/diagnosis.js';
import type { Endpoint } from '../mcp/http-client.js';
import { startRelay } from '../mcp/relay.js';
import { runWithTimeout } from '../mcp/timeout.js';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import type { Revision } from '../model/revision.js';
import type { RunError } from '../model/run-result.js';
import { truncateAtWord } from '../model/truncate.js';
import { toId } from './names.js';
import { type CheckMessage, runThread, type ThreadExit } from './thread.js';

const MAX_ACTUAL_LENGTH = 600;

/** The position in `file` that `stack` names, such as `shop.ts:12`. */
function findSourceLine(file: string, stack = ''): string | undefined {
  const prefixes = [`${file}:`, `${pathToFileURL(file)}:`];
  const line = prefixes.map((path) => /^\d+/.exec(stack.split(path)[1] ?? '')?.[0]).find(Boolean);
  return line && `${basename(file)}:${line}`;
}

/** The latest JSON-RPC request, excluding responses to the server's requests and GET streams. */
function getLatestRequest(exchanges: Exchange[]): Exchange[] {
  return exchanges.filter(({ request }) => request.body.includes('"method"')).slice(-1);
}

/** Returns undefined if the contract returned normally. */
function describeExitFailure(
  exit: ThreadExit,
  file: string,
  timeout: number,
): Pick<Finding, 'message' | 'fix' | 'reason'> | undefined {
  switch (exit.type) {
    case 'threw': {
      const line = findSourceLine(file, exit.stack);
      return {
        message: `threw an error: ${exit.message}`,
        reason: { code: 'contract-threw', actual: exit.message },
        fix: line && `The error was thrown at ${line}.`,
      };
    }
    case 'aborted':
      return {
        message: `made no progress for ${timeout} s.`,
        reason: { code: 'timeout' },
        fix: 'Raise --timeout if one request or one wait of the contract takes longer.',
      };
    case 'exited':
      return {
        message: 'called process.exit() before it returned.',
        reason: { code: 'contract-exited' },
        fix: 'Remove process.exit() from the contract.',
      };
    case 'ended':
      return exit.pendingRequestCount > 0
        ? {
            message: 'returned while a request was still pending.',
            reason: { code: 'request-pending' },
            fix: 'Await every call, in loops too.',
          }
        : undefined;
  }
}

interface ContractRun {
  target: string;
  endpoint: Endpoint;
  revision: Revision;
  /** Receives what the contract prints. */
  log: ProcessLog;
}

/** Runs one contract file. Returns its findings, or a run error if the file cannot be loaded or checks nothing. */
export async function runContract(
  path: string,
  { target, endpoint, revision, log }: ContractRun,
  context: RunContext,
): Promise<Finding[] | RunError> {
  const { secrets, signal } = context;
  const { timeout } = context.settings;
  if (!existsSync(path)) return { message: `The contract ${path} does not exist.` };
  const file = realpathSync(path);
  const sanitizeText = (text: string, length?: number): string => truncateAtWord(secrets.redact(text), length);
  const findings: Finding[] = [];

  const { exit, exchanges } = await runWithTimeout(timeout, endpoint, signal, async (http) => {
    const { exchanges } = http;
    const onCheck = ({ passed, actual, stack, ...event }: CheckMessage): void => {
      const label = sanitizeText(event.label);
      const id = toId(label);
      const reason = { code: 'contract-check', actual: actual && sanitizeText(actual, MAX_ACTUAL_LENGTH) };
      const message = `Check failed: ${label}${reason.actual === undefined ? '' : `. Actual: ${reason.actual}`}`;
      const fix = `Make the server meet the check at ${findSourceLine(file, stack) ?? basename(file)}.`;
      findings.push(
        passed
          ? { id, status: 'pass', message: label }
          : { id, status: 'fail', message, reason, fix, exchanges: getLatestRequest(exchanges) },
      );
    };
    const relay = await startRelay({ getClient: () => http });
    const input = { file, url: relay.url, target, revision };
    const exit = await runThread(input, { onCheck, log, signal: http.signal }).finally(relay.close);
    return { exit, exchanges };
  });
  signal.throwIfAborted();

  const output = log.getTail() || undefined;
  const failure = describeExitFailure(exit, file, timeout);
  if (failure && !exit.loaded) {
    const cause = exit.type === 'threw' ? exit.message : `it ${failure.message}`;
    return { message: sanitizeText(`The contract ${path} cannot be loaded: ${cause}`), log: output };
  }
  if (failure) {
    const message = sanitizeText(`The contract ${failure.message}`);
    findings.push({
      id: WHOLE_SCENARIO,
      status: 'fail',
      message,
      reason: failure.reason && {
        ...failure.reason,
        actual: failure.reason.actual && sanitizeText(failure.reason.actual),
      },
      fix: failure.fix,
      exchanges: getLatestRequest(exchanges),
    });
  }
  if (findings.length === 0) {
    return { message: `The contract ${path} checked nothing.`, fix: 'Call check(condition, label).', log: output };
  }
  // A contract that passes may have reached a rate limit on purpose, but it may also have caught the server's crash.
  if (findings.some(isFailureOrWarning) && exchanges.some(({ response }) => response?.status === 429))
    throw createRateLimitError();
  if (exchanges.some(({ error, response }) => error || !response || response.status >= 500))
    await assertServerAlive(endpoint, context);
  return findings.map((finding) => ({ ...finding, log: output }));
}
