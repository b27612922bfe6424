import { setTimeout as sleep } from 'node:timers/promises';
import { ProcessLog } from '../io/process-log.js';
import { startBridge } from '../mcp/bridge.js';
import { RecordingHttpClient } from '../mcp/http-client.js';
import { McpClient } from '../mcp/session.js';
import type { StdioProcess, StdioServer } from '../model/job.js';
import { assertThat, formatTruncatedList } from './assertions.js';
import { openBackgroundStream } from './background-stream.js';
import { type CheckContext, defineSetup } from './context.js';
import { listDeclaredKinds } from './listings.js';
import { defineCheck, type Probe } from './probe.js';

/** Starts a separate process, runs one session, closes stdin, and captures stdout until the process exits. */
const runProcess = defineSetup(async ({ job, revision, profile, http: { endpoint, signal }, secrets, timeouts }) => {
  const server = job.server as StdioServer;
  const log = new ProcessLog(secrets);
  let launched: Promise<StdioProcess> | undefined;
  const bridge = await startBridge({ launch: () => (launched = server.launch()) }, log);
  const http = new RecordingHttpClient({ ...endpoint, url: bridge.url, host: bridge.url.host }, signal);
  try {
    const client = await McpClient.open(http, revision);
    const [kind] = listDeclaredKinds(profile);
    if (kind) await client.sendRequest(kind.method);
    // A subscription never completes, so a server must not wait for it.
    if (!client.wireFormat.hasSessions) await openBackgroundStream(client, client.buildStreamRequest());
    const { stdin, ended } = await (launched as Promise<StdioProcess>);
    stdin.end();
    const timeout = sleep(timeouts.stdioExitMs, false, { signal: http.signal });
    const hasExited = await Promise.race([ended.then(() => true), timeout]);
    return { hasExited, strayOutput: bridge.strayOutput, log: log.getTail() || undefined };
  } finally {
    await http.close();
    await bridge.close();
  }
});

const getWaitMs = ({ job }: Pick<CheckContext, 'job'>): number => job.settings.timeouts.stdioExitMs;

const cleanStdout = defineCheck({
  id: 'clean-stdout',
  requirement: {
    level: 'MUST',
    summary: 'Each line on stdout, from every process of the run, is a JSON-RPC message or blank.',
    specPath: { '2025-03-26': 'basic/transports#stdio', '2026-07-28': 'basic/transports/stdio' },
  },
  fix: 'Write logs and banners to stderr, in the server and in its launcher, such as an entrypoint or npm run.',
  getWaitMs,
  async run(context) {
    const { strayOutput } = await runProcess(context);
    const lines = [...new Set([...context.strayOutput, ...strayOutput])];
    assertThat(lines.length === 0, {
      subject: 'stdout',
      expected: 'only JSON-RPC messages',
      actual: 'other output',
      detail: `Lines: ${formatTruncatedList(lines.map((line) => `"${line}"`))}.`,
    });
  },
});

const exitsOnEof = defineCheck({
  id: 'exits-on-eof',
  requirement: {
    level: { '2025-03-26': 'ADVISORY', '2026-07-28': 'SHOULD' },
    summary: 'The process exits within 5 seconds after stdin closes, also with an open subscription.',
    specPath: { '2025-03-26': 'basic/lifecycle#shutdown', '2026-07-28': 'basic/transports/stdio#shutdown' },
  },
  fix: 'Exit when stdin ends. A timer or an open connection keeps the process running, so each client leaks a process.',
  getWaitMs,
  async run(context) {
    const { hasExited, log } = await runProcess(context);
    const subject = `${context.timeouts.stdioExitMs / 1000} s after stdin closed`;
    assertThat(hasExited, { subject, expected: 'the process to have exited', actual: 'a running process', log });
  },
});

export const stdio: Probe = {
  name: 'probe/stdio',
  summary: 'The stdio transport and its shutdown.',
  prerequisites: { transport: 'stdio', once: true },
  // `clean-stdout` inspects the output of every process that the other scenarios started.
  phase: 'traffic',
  checks: [cleanStdout, exitsOnEof],
};
