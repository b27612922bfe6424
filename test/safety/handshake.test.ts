import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { startProduct } from '../support/servers/http.js';

const sendError = (status: number, code: number) => (id, response) =>
  response.status(status).json({ jsonrpc: '2.0', id, error: { code, message: 'No' } });

/** Runs one cheap scenario against a server that handles the handshake of `revision` with `respond`. */
async function runWithHandshake(revision: string, respond, args: string[] = []) {
  const front = ({ body }, response, next) => {
    const requested = body?.method === 'server/discover' ? '2026-07-28' : body?.params?.protocolVersion;
    return requested === revision ? respond(body.id, response) : next();
  };
  await using product = await startProduct({ kind: 'sdk2', front });
  return await runCli(['server', '--url', product.url, '--only', 'probe/catalogue:unique-names', ...args]);
}

const listFailedChecks = ({ checks }) =>
  checks.filter(({ status }) => status === 'fail').map(({ revision, id, reason }) => [revision, id, reason.actual]);

test.each([
  ['2026-07-28', 'HTTP 500 with no JSON-RPC response', (_id, response) => response.sendStatus(500)],
  ['2026-07-28', 'error -32603', sendError(200, -32603)],
  ['2025-06-18', 'HTTP 503 with error -32000', sendError(503, -32000)],
  ['2025-06-18', 'HTTP 202 with no JSON-RPC response', (_id, response) => response.status(202).end()],
  ['2025-03-26', 'no valid response', (_id, response) => response.socket.destroy()],
  ['2026-07-28', 'no response', () => {}, ['--timeout', '4']],
])('fails the run when the handshake at %s gets %s', async (revision, actual, respond, args = []) => {
  const { code, report } = await runWithHandshake(revision, respond, args);
  expect([code, listFailedChecks(report)]).toEqual([1, [[revision, 'handshake', actual]]]);
});

test.each([
  ['2026-07-28', 'HTTP 400', sendError(400, -32000)],
  ['2025-06-18', 'error -32602', sendError(200, -32602)],
])('passes when the handshake at %s is rejected with %s', async (revision, _rejection, respond) => {
  const { code, report } = await runWithHandshake(revision, respond);
  expect(code).toBe(0);
  expect(report.targets[0].offers.map((offer) => offer.revision)).not.toContain(revision);
});

test.each([
  ['exits', 'process.exit(1)', 1],
  ['does not respond', '', 0],
  ['responds with -32601', 'send({ id, error: { code: -32601, message: "No" } })', 0],
  ['responds with -32603', 'send({ id, error: { code: -32603, message: "Not initialized" } })', 0],
])('a stateful stdio server that %s before initialize (%j) gives exit code %i', async (_, statement, expected) => {
  const cwd = createScratchDirectory();
  const source = `
    import { createInterface } from 'node:readline';
    const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
    let isInitialized = false;
    for await (const line of createInterface({ input: process.stdin })) {
      const { id, method, params } = JSON.parse(line);
      if (method === 'initialize') {
        isInitialized = true;
        const serverInfo = { name: 'orders', version: '1.0.0' };
        send({ id, result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo } });
      } else if (id !== undefined && !isInitialized) {
        ${statement}
      }
    }`;
  writeFileSync(join(cwd, 'server.mjs'), source);
  const args = ['server', '--stdio', 'node server.mjs', '--only', 'probe/revisions:handshake'];
  const { code, report, output } = await runCli(args, { cwd });
  expect(code, output).toBe(expected);
  const failures = report.checks.filter(({ status }) => status === 'fail').map(({ message }) => message);
  expect(failures).toEqual(expected ? [expect.stringMatching(/^server\/discover .*exited with code 1/)] : []);
});
