import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { type BirpcOptions, type BirpcReturn, createBirpc } from 'birpc';
import { attempt } from 'es-toolkit';
import { DiagnosedError, toErrorDetails } from '../model/errors.js';

/**
 * Connects to another process through birpc, one JSON line for each message. Calls have no timeout. An error that
 * the other side throws arrives as a `DiagnosedError`.
 */
export function connectRpc<Remote extends object, Local extends object>(
  functions: Local,
  input: Readable,
  output: Writable,
  eventNames: BirpcOptions<Remote, Local>['eventNames'] = [],
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(functions, {
    eventNames,
    timeout: -1,
    // `e` is the error field of a birpc response.
    post: (message) => output.write(`${JSON.stringify({ ...message, e: message.e && toErrorDetails(message.e) })}\n`),
    on: (receive) =>
      createInterface({ input }).on('line', (line) => {
        // The last line of a killed process may be incomplete. Its exit is reported separately.
        const [, message] = attempt(() => JSON.parse(line));
        if (message) receive({ ...message, e: message.e && new DiagnosedError(message.e) });
      }),
  });
}
