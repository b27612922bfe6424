import { PassThrough, type Readable, type Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createInstance, createSession, STATELESS_REVISION } from './defaults.js';
import { buildError, dispatchMessage, getMetaRevision, parseJson } from './dispatch.js';
import type { Behavior, Json } from './types.js';

/** Serves one stdio connection. An exception in a hook calls `exit` with code 1. */
export function serveStdio(
  overrides: Partial<Behavior>,
  stdin: Readable,
  stdout: Writable,
  exit: (code: number) => void,
) {
  const server = createInstance(overrides, () => exit(1));
  const { revisions, formatLine = (text) => text, onLine, onStdin } = server.behavior;
  const session = createSession();
  const send = (message: Json): void => {
    if (stdout.writable) stdout.write(formatLine(`${JSON.stringify(message)}\n`, message));
  };
  session.streams.add(send);

  const handleLine = async (line: string): Promise<void> => {
    if (!line.trim()) return;
    const message = parseJson(line);
    if (message === undefined) return send(buildError(null, -32700, 'Parse error'));
    const isStateful = revisions.length > 1 && (session.revision || ['initialize', 'ping'].includes(message?.method));
    const isStateless = revisions.includes(STATELESS_REVISION) && (!isStateful || !!getMetaRevision(message));
    const revision = isStateless ? STATELESS_REVISION : (session.revision ?? '2025-11-25');
    const response = await dispatchMessage({
      message,
      revision,
      isStateless,
      transport: 'stdio',
      session,
      server,
      send,
    });
    if (response !== undefined) send(response);
  };
  const wrapLine = async (line: string): Promise<unknown> =>
    onLine ? onLine(line, (changed = line) => handleLine(changed), server) : handleLine(line);

  const decoder = new StringDecoder();
  let partialLine = '';
  const handleChunk = (chunk: Buffer): void => {
    const lines = (partialLine + decoder.write(chunk)).split('\n');
    partialLine = lines.pop() ?? '';
    for (const line of lines) wrapLine(line).catch(server.crash);
  };
  stdin.on('data', (chunk) => (onStdin ? onStdin(chunk, handleChunk, server) : handleChunk(chunk)));
  stdin.on('end', () => server.behavior.exitsOnEof && setImmediate(exit, 0));
}

/** Returns a `StdioServer` whose processes are simulated in this process. */
export function createSpecStdioServer(behavior: Partial<Behavior> = {}) {
  const launch = async () => {
    const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
    let exit = (_code: number): void => {};
    const ended = new Promise((resolve) => {
      exit = (code) => {
        stdin.removeAllListeners('data').resume();
        stdout.end();
        stderr.end();
        setImmediate(resolve, `exited with code ${code}`);
      };
    });
    serveStdio(behavior, stdin, stdout, exit);
    return { stdin, stdout, stderr, ended, stop: async () => exit(0) };
  };
  return { source: 'spec-server', launch };
}
