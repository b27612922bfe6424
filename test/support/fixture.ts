import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { getDistPath } from '../../runner/util/paths.js';

/** Starts a Node program on a free port, and waits for the `listening on URL` line that it prints. */
export async function startListening(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, HOST: '127.0.0.1', PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let errors = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (errors += text));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    exited.then((code) => Promise.reject(new Error(`exit ${code}: ${errors}`))),
  ]);
  const url = String(line).replace('listening on ', '').replace('0.0.0.0', '127.0.0.1');
  /** Sends SIGTERM, and resolves to the exit code. */
  const stop = () => {
    child.kill();
    return exited;
  };
  return {
    url,
    port: Number(new URL(url).port),
    pid: child.pid as number,
    stderr: () => errors,
    stop,
    [Symbol.asyncDispose]: async () => void (await stop()),
  };
}

/** Starts the built fixture on a free port. */
export const startFixture = (env: Record<string, string> = {}) =>
  startListening([getDistPath('fixture-server.mjs')], env);

export type Fixture = Awaited<ReturnType<typeof startFixture>>;
