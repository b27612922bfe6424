import { once } from 'node:events';
import { connect } from 'node:net';
import { TIMEOUTS } from '../model/timeouts.js';

/** Whether `port` accepts TCP connections. No data is sent. */
export function isListening(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  return once(socket, 'connect', { signal: AbortSignal.timeout(TIMEOUTS.connectMs) })
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
