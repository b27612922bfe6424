import { readFileSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { onExit } from 'signal-exit';
import { TestbedError } from '../model/errors.js';

/** Holds the owner's `PID@HOSTNAME`. Its modification time is the owner's heartbeat. */
const LOCK_FILE = '.mcp-testbed-lock';
const HEARTBEAT_MS = 1000;
const STALE_MS = 10_000;

/** Whether a running process holds the lock. The PID of an owner in another container cannot be tested. */
export function isDirectoryLocked(directory: string): boolean {
  const file = join(directory, LOCK_FILE);
  const [, isLocked] = attempt(() => {
    const [pid, host] = readFileSync(file, 'utf8').split('@');
    const [error] = attempt<boolean, NodeJS.ErrnoException>(() => process.kill(Number(pid), 0));
    if (host === hostname() && error?.code === 'ESRCH') return false;
    return Date.now() - statSync(file).mtimeMs < STALE_MS;
  });
  return isLocked ?? false;
}

/** Keeps other runs out of `directory` until the result is disposed or this process ends. */
export function lockDirectory(directory: string): Disposable {
  const file = join(directory, LOCK_FILE);
  const createLockFile = (): void => writeFileSync(file, `${process.pid}@${hostname()}`, { flag: 'wx' });
  const [error] = attempt<void, NodeJS.ErrnoException>(createLockFile);
  if (error) {
    if (error.code !== 'EEXIST') throw error;
    if (isDirectoryLocked(directory)) {
      throw new TestbedError(
        `Another run is writing to ${directory} (${file}). Give each run its own --out directory.`,
      );
    }
    rmSync(file);
    createLockFile();
  }
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  const removeLockFile = (): void => rmSync(file, { force: true });
  const removeExitHandler = onExit(removeLockFile);
  return {
    [Symbol.dispose]() {
      clearInterval(heartbeat);
      removeExitHandler();
      removeLockFile();
    },
  };
}
