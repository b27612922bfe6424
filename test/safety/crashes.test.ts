import { expect, test } from 'vitest';
import { isFailureOrWarning } from '../../runner/model/check.js';
import { REVISIONS } from '../../runner/model/revision.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { createScratchDirectory, listFailures } from '../support/cli.js';
import { NO_ACCESS } from '../support/probing.js';
import { runServer } from '../support/run-server.js';
import { rewriteReply } from '../support/spec-server/cases/builders.js';
import { startSpecServer } from '../support/spec-server/http.js';

/** Runs against a deployment that restarts its server on the same port, as that of `--start` does. */
async function runWithRestarts(behavior, only, canRestart = true, revisions = ['2025-11-25']) {
  let server = await startSpecServer(behavior);
  const { host, port } = new URL(server.url);
  let restartCount = 0;
  const restartServer = async () => {
    restartCount++;
    server = await startSpecServer(behavior, Number(port));
    return true;
  };
  const job = {
    target: 'orders',
    server: { url: server.url, names: [host] },
    connection: { headers: {}, allowedOrigins: [] },
    access: NO_ACCESS,
    settings: {
      revisions,
      only,
      skip: [],
      suiteVersion: '0.2.0-alpha.12',
      out: createScratchDirectory(),
      timeout: 60,
      concurrency: 2,
      idle: 1,
      timeouts: TIMEOUTS,
    },
  };
  const result = await runServer(job, {}, canRestart ? { restartServer } : {});
  server.close();
  const getStatus = (id) => result.checks.find((check) => check.id === id).status;
  return { ...result, restartCount, getStatus, failure: result.checks.find(isFailureOrWarning) };
}

const crashIf = (condition) => rewriteReply((_, request) => condition(request) && request.server.crash());
const CRASH_ON_NULL_ID = crashIf(({ message }) => message?.id === null);

test('a crash fails the check that caused it, with the request, and later checks run after a restart', async () => {
  const result = await runWithRestarts(CRASH_ON_NULL_ID, ['probe/json-rpc']);
  expect([listFailures(result), result.errors, result.restartCount]).toEqual([['probe/json-rpc:invalid-id'], [], 1]);
  expect(result.failure.reason.code).toBe('server-crashed');
  expect(result.failure.exchanges[0].request.body).toContain('"id":null');
  expect(result.getStatus('parse-error')).toBe('pass');
});

const ALL_REVISIONS = [];
const listFailedChecks = ({ checks }) =>
  checks.filter(isFailureOrWarning).map(({ revision, id }) => `${revision}:${id}`);

test('a crash at every revision fails only its check, and needs one restart for each wire format', async () => {
  const result = await runWithRestarts(CRASH_ON_NULL_ID, ['probe/json-rpc'], true, ALL_REVISIONS);
  expect(listFailedChecks(result)).toEqual(REVISIONS.map((revision) => `${revision}:invalid-id`));
  expect([result.errors, result.restartCount]).toEqual([[], 2]);
  expect(result.checks.filter(({ id }) => id === 'parse-error').map(({ status }) => status)).toEqual(
    REVISIONS.map(() => 'pass'),
  );
});

test('a crash in a check of one revision fails no check of the revisions that run beside it', async () => {
  const behavior = crashIf(({ text }) => text.startsWith('[{'));
  const only = ['string-id', 'batch', 'parse-error'].map((id) => `probe/json-rpc:${id}`);
  const result = await runWithRestarts(behavior, only, true, ALL_REVISIONS);
  expect([listFailedChecks(result), result.errors, result.restartCount]).toEqual([['2025-03-26:batch'], [], 1]);
});

test('without a restart, the other scenarios have run first, and later checks are skipped', async () => {
  const result = await runWithRestarts(CRASH_ON_NULL_ID, ['probe/json-rpc', 'probe/origin'], false);
  expect([listFailures(result), result.errors]).toEqual([['probe/json-rpc:invalid-id'], []]);
  expect([result.getStatus('null-origin'), result.getStatus('parse-error')]).toEqual(['pass', 'skip']);
});

test.each([
  ['passes after a restart', true, 'pass'],
  ['is not failed without one', false, undefined],
])('an idle stream that the crash of a later check breaks %s', async (_name, canRestart, status) => {
  const only = ['probe/json-rpc:invalid-id', 'probe/streaming'];
  const result = await runWithRestarts(CRASH_ON_NULL_ID, only, canRestart);
  expect([listFailures(result), result.errors]).toEqual([['probe/json-rpc:invalid-id'], []]);
  expect(result.plan.filter(({ state }) => state !== 'done')).toEqual([]);
  if (status) expect(result.getStatus('quiet-stream')).toBe(status);
});

test('an idle stream that the server resets fails, although it overlaps the last stage', async () => {
  const behavior = rewriteReply((reply) => reply.onOpen && { ...reply, resetAfterMs: 300 });
  const result = await runWithRestarts(behavior, ['probe/json-rpc:invalid-id', 'probe/streaming:quiet-stream']);
  expect([listFailures(result), result.errors]).toEqual([['probe/streaming:quiet-stream'], []]);
});

test('a crash among concurrent scenarios is reproduced alone, and fails only its check', async () => {
  const behavior = crashIf(({ headers }) => headers.origin === 'null');
  const result = await runWithRestarts(behavior, ['probe/origin', 'probe/host', 'probe/catalogue', 'ping']);
  expect([listFailures(result), result.errors, result.restartCount]).toEqual([['probe/origin:null-origin'], [], 2]);
  expect(result.plan.filter(({ state }) => state !== 'done')).toEqual([]);
});

test('a crash in a scenario of the suite fails that scenario, with the request', async () => {
  const behavior = crashIf(({ message }) => message?.method === 'logging/setLevel');
  const result = await runWithRestarts(behavior, ['logging-set-level', 'ping']);
  expect([listFailures(result), result.errors]).toEqual([['logging-set-level:scenario'], []]);
  expect(result.failure.exchanges.at(-1).request.body).toContain('logging/setLevel');
});

test('a crash that no scenario reproduces is a run error', async () => {
  let crashCount = 0;
  const behavior = crashIf(({ headers }) => headers.origin === 'null' && crashCount++ === 0);
  const result = await runWithRestarts(behavior, ['probe/origin', 'probe/host']);
  expect(listFailures(result)).toEqual([]);
  expect(result.errors[0].message).toContain('became unreachable');
});

test('a running server that returns HTTP 500 to everything after one request fails, and is not restarted', async () => {
  const behavior = rewriteReply((_, { text, server: { state } }) => {
    const { isBroken } = state;
    state.isBroken ||= text === '{';
    return isBroken && { status: 500 };
  });
  const result = await runWithRestarts(behavior, ['probe/json-rpc:parse-error']);
  expect([listFailures(result), result.errors, result.restartCount]).toEqual([['probe/json-rpc:parse-error'], [], 0]);
  expect(result.failure.reason.actual).toBe('HTTP 500 with no result');
});
