import { EventEmitter } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { readLines } from '../../io/lines.js';
import { findHeader } from '../../mcp/headers.js';
import type { ObservedRequest, TrafficObserver } from '../../mcp/traffic-observer.js';
import { truncateAtWord } from '../../model/truncate.js';
import {
  type ClientInput,
  Connection,
  getMetaVersion,
  parseClientInput,
  parseJson,
  toJson,
  toStatefulRevision,
} from './connection.js';
import { createUtf8Verifier } from './encoding-rules.js';
import { inspectAcceptance, observeBody } from './http-body.js';
import type { LaneState, ServerStream } from './inspection.js';
import { inspectPayload } from './message-rules.js';
import { TrafficResults } from './results.js';

const LINE_FEED = 0x0a;

/** Validates every server message on one lane, as it arrives. `probe/traffic` reports the results. */
export class TrafficMonitor implements TrafficObserver, LaneState {
  readonly results: TrafficResults = new TrafficResults();
  readonly notifications: EventEmitter = new EventEmitter().setMaxListeners(0);
  readonly #sessions = new Map<string, Connection>();
  /** For a server that assigns no session ids: the latest `initialize` of each client. */
  readonly #sessionless = new WeakMap<object, Connection>();

  observeRequest(request: ObservedRequest): (response: IncomingMessage) => void {
    const { client, method, headers, body, exchange } = request;
    if (method !== 'POST' && method !== 'GET') return () => {};
    const input = method === 'POST' ? parseClientInput(body) : undefined;
    const sessionId = findHeader(headers, 'mcp-session-id');
    const isHandshake = sessionId === undefined && input?.messages[0]?.method === 'initialize';
    const connection = this.#getConnection(client, sessionId, input, isHandshake);
    const headerRevision = toStatefulRevision(findHeader(headers, 'mcp-protocol-version'));
    const requests = input ? connection.recordInput(input, headerRevision) : connection.requests;
    const hasInvalidInput = input !== undefined && !connection.isValidInput(input, headerRevision);
    const getKind = findHeader(headers, 'last-event-id') === undefined ? 'get' : 'resumed';

    return (response) => {
      const isAccepted = (response.statusCode ?? 0) < 300;
      if (isAccepted && isHandshake) this.#registerConnection(connection, client, response);
      const stream: ServerStream = {
        kind: isAccepted ? (input ? 'post' : getKind) : 'rejection',
        status: response.statusCode,
        lane: this,
        connection,
        requests: isAccepted || input ? requests : [],
        revision: connection.getRevision(headerRevision),
        hasInvalidInput,
        getExchange: () => exchange,
      };
      // `probe/http` checks the response to a notification.
      if (isAccepted && input && requests.length === 0 && !hasInvalidInput) return inspectAcceptance(stream, input);
      observeBody(stream, response, input?.isBatch ?? false);
    };
  }

  observeProcess(stdout: Readable): (input: Buffer) => void {
    const connection = new Connection();
    connection.isSession = true;
    let output: string | Buffer = '';
    const stream: ServerStream = {
      kind: 'stdio',
      lane: this,
      connection,
      requests: connection.requests,
      get revision() {
        return connection.getRevision();
      },
      get hasInvalidInput() {
        return connection.hasInvalidInput;
      },
      getExchange: (request = connection.requests.at(-1)) => ({
        request: { method: 'STDIN', path: '', headers: {}, body: truncateAtWord(request?.input.toString() ?? '') },
        response: { status: 200, headers: {}, body: truncateAtWord(output.toString()) },
      }),
    };
    const verifyUtf8 = createUtf8Verifier(stream);
    stdout.on('data', (chunk: Buffer) => {
      output = chunk;
      verifyUtf8(chunk);
    });
    readLines(stdout, (line) => {
      output = line;
      const payload = parseJson(line);
      // `probe/stdio:clean-stdout` reports any other line.
      if (toJson([payload].flat()[0]).jsonrpc !== '2.0') return;
      this.results.record(stream.revision, 'encoding');
      inspectPayload(stream, payload);
    });

    let partial: Buffer = Buffer.alloc(0);
    return (input) => {
      partial = Buffer.concat([partial, input]);
      for (let end = partial.indexOf(LINE_FEED); end >= 0; end = partial.indexOf(LINE_FEED)) {
        connection.recordInput(parseClientInput(partial.subarray(0, end)));
        partial = partial.subarray(end + 1);
      }
    };
  }

  #getConnection(
    client: object,
    sessionId: string | undefined,
    input: ClientInput | undefined,
    isHandshake: boolean,
  ): Connection {
    if (input?.messages.some((message) => getMetaVersion(message) !== undefined)) return new Connection();
    const known = sessionId === undefined ? this.#sessionless.get(client) : this.#sessions.get(sessionId);
    if (!isHandshake) return known ?? new Connection();
    const connection = new Connection();
    // Without session ids, a request may belong to any earlier handshake of the client.
    connection.clientCapabilities = known?.clientCapabilities;
    return connection;
  }

  #registerConnection(connection: Connection, client: object, { headers }: IncomingMessage): void {
    const sessionId = headers['mcp-session-id'];
    connection.isSession = typeof sessionId === 'string';
    if (typeof sessionId === 'string') this.#sessions.set(sessionId, connection);
    else this.#sessionless.set(client, connection);
  }
}
