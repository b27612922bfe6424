import { EventEmitter } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { raceSignal } from 'race-signal';
import { readLines } from '../io/lines.js';
import type { StdioProcess } from '../model/job.js';
import { LIMITS } from '../model/limits.js';
import { truncateAtWord } from '../model/truncate.js';
import type { RecordingHttpClient } from './http-client.js';
import { isJson, isResponse, type Json, type Message, parseMessages } from './json-rpc.js';
import { type RawRequest, type RawResponse, toChunks, writeChunks } from './raw-message.js';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
/** A response counts as missing after the server has answered this many later requests, whatever the machine's load. */
const CONTROL_REQUEST_COUNT = 10;
/** Above the ids that checks choose for raw requests. */
const FIRST_REQUEST_ID = 1_000_000_000;

interface PendingRequest {
  request: Message;
  response: ServerResponse;
  onResponse?(message: Message): void;
}

const getMeta = (parent: Json | undefined): Json => (isJson(parent?._meta) ? parent._meta : {});

function sendEvent(response: ServerResponse, message: Message): void {
  if (!response.headersSent) response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  // Bounds the memory used when the server writes faster than the client reads.
  if (response.writableLength > LIMITS.bodyBytes) response.destroy();
  else response.write(`data: ${JSON.stringify(message)}\n\n`);
}

/** Returns no messages for a line that is not a JSON object or an array of them. */
function parseLine(line: string): Message[] {
  try {
    return /^\s*[{[]/.test(line) ? parseMessages(line) : [];
  } catch {
    return [];
  }
}

/** One stdio process. Several HTTP clients may share it, so `post` maps each request id to a unique one and back. */
export class StdioChannel {
  /** Describes how the process ended, once it has. */
  ended: string | undefined;
  readonly #process: StdioProcess;
  readonly #pending = new Map<unknown, PendingRequest>();
  /** Emits `line` for output that is not the response to a `post`, and `end`. */
  readonly #events = new EventEmitter();
  /** The lines of a message that contains line feeds, so far. */
  #partialMessage = '';
  #nextId = FIRST_REQUEST_ID;
  #hasAbandonedRequest = false;

  constructor(process: StdioProcess, onInvalidLine: (line: string) => void) {
    this.#process = process;
    const onLimitExceeded = (): void => {
      this.#end(`wrote a line that exceeds the limit of ${LIMITS.bodyBytes / 2 ** 20} MB`);
      void process.stop();
    };
    readLines(process.stdout, (line) => this.#handleLine(line, onInvalidLine), onLimitExceeded);
    void process.ended.then((description) => this.#end(description));
  }

  /** Whether the process is running, and has answered every request of `post`. */
  get isIdle(): boolean {
    return !this.ended && this.#pending.size === 0 && !this.#hasAbandonedRequest;
  }

  /** Forwards `message` to the process, and its output to `response`. */
  post(message: Message, response: ServerResponse, onResponse?: PendingRequest['onResponse']): void {
    if (this.ended) {
      this.#sendExitError(response);
      return;
    }
    if (message.method === undefined || message.id === undefined) {
      this.#writeMessage(message);
      response.writeHead(202).end();
      return;
    }
    const id = this.#nextId++;
    this.#pending.set(id, { request: message, response, onResponse });
    response.once('close', () => {
      if (!this.#pending.delete(id) || message.method === 'initialize') return;
      this.#hasAbandonedRequest = true;
      this.#writeMessage({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
    });
    this.#writeMessage({ ...message, id });
  }

  /**
   * Writes exact bytes and collects the output. Nothing on stdio marks the end of a reply, so it ends at
   * `responseCount` responses, or when the server has answered later copies of `controlRequest`.
   */
  async sendRaw(request: RawRequest, controlRequest: Message, httpClient: RecordingHttpClient): Promise<RawResponse> {
    const { responseCount = 0, delimiter = '\n', controlIntervalMs } = request;
    const chunks = toChunks(request.body);
    chunks.push(Buffer.concat([chunks.pop() ?? Buffer.alloc(0), Buffer.from(delimiter)]));
    const output = { status: 200, headers: {}, body: '' };
    const body = truncateAtWord(Buffer.concat(chunks).toString());
    const exchange = httpClient.recordExchange({ method: 'STDIN', path: '', headers: {}, body });
    exchange.response = output;
    const result: RawResponse = { status: 200, headers: {}, messages: [], responses: [], exchange };

    const finished = new AbortController();
    const signal = AbortSignal.any([httpClient.signal, finished.signal]);
    let controlId: number | undefined;
    let onControlResponse = (): void => {};
    const onEnd = (): void => finished.abort();
    const onLine = (line: string, messages: Message[]): void => {
      const { id, method } = messages[0] ?? {};
      if (method === undefined && Number(id) >= FIRST_REQUEST_ID && Number(id) < this.#nextId) {
        if (Number(id) === controlId) onControlResponse();
        return;
      }
      if (result.messages.length > LIMITS.events) return;
      output.body = truncateAtWord(`${output.body}${line}\n`);
      if (messages.length === 0) result.error ??= new Error(`not a JSON-RPC message: ${truncateAtWord(line, 200)}`);
      for (const message of messages) {
        result.messages.push(message);
        // A JSON log line has none of these members. `probe/stdio` reports it.
        const isRpcMessage = ['jsonrpc', 'id', 'result', 'error'].some((key) => key in message);
        if (message.method === undefined && isRpcMessage) result.responses.push(message);
      }
      if (responseCount > 0 && result.responses.length >= responseCount) finished.abort();
    };
    this.#events.on('line', onLine).on('end', onEnd);
    try {
      await writeChunks(this.#process.stdin, chunks);
      if (responseCount > 0 && controlIntervalMs === undefined && !this.ended)
        await raceSignal(new Promise(() => {}), signal);
      for (let count = 0; count < (responseCount > 0 ? CONTROL_REQUEST_COUNT : 2) && !this.ended; count++) {
        if (responseCount > 0) await sleep(controlIntervalMs, undefined, { signal });
        const controlResponse = new Promise<void>((resolve) => {
          onControlResponse = resolve;
        });
        controlId = this.#nextId++;
        this.#writeMessage({ ...controlRequest, id: controlId });
        await raceSignal(controlResponse, signal);
      }
    } catch (error) {
      httpClient.signal.throwIfAborted();
      if (!finished.signal.aborted) throw error;
    } finally {
      this.#events.off('line', onLine).off('end', onEnd);
    }
    if (!this.ended) return result;
    output.status = 502;
    exchange.error = `the server process ${this.ended}`;
    return { ...result, status: 502, error: new Error(exchange.error) };
  }

  stop(): Promise<void> {
    this.#process.stdin.end();
    return this.#process.stop();
  }

  #writeMessage(message: Message): void {
    if (this.#process.stdin.writable) this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #handleLine(line: string, onInvalidLine: (line: string) => void): void {
    if (!line.trim()) return;
    const messages = parseLine(line);
    if (messages.length === 0 || messages.some(({ jsonrpc }) => jsonrpc !== '2.0')) onInvalidLine(line);
    if (messages.length === 0) messages.push(...this.#recoverMessages(line));
    this.#events.emit('line', line, messages);
    // A response without `jsonrpc` is still forwarded, so that its request does not also time out.
    for (const message of messages) if (message.jsonrpc === '2.0' || isResponse(message)) this.#forwardMessage(message);
  }

  /** Joins the lines of an indented message. `probe/stdio` reports them, so the request need not also time out. */
  #recoverMessages(line: string): Message[] {
    if (line.startsWith('{')) this.#partialMessage = line;
    else if (this.#partialMessage && this.#partialMessage.length < LIMITS.bodyBytes) this.#partialMessage += line;
    if (!line.startsWith('}')) return [];
    const messages = parseLine(this.#partialMessage);
    this.#partialMessage = '';
    return messages;
  }

  #forwardMessage(message: Message): void {
    const meta = getMeta(message.params ?? message.result);
    const subscription = this.#pending.get(meta[SUBSCRIPTION_ID]);
    if (subscription) meta[SUBSCRIPTION_ID] = subscription.request.id;

    if (isResponse(message)) {
      // `probe/json-rpc` reports an id that comes back as a string. It need not fail every other check too.
      const pending = this.#pending.get(Number(message.id));
      if (!pending) return;
      this.#pending.delete(Number(message.id));
      pending.onResponse?.(message);
      sendEvent(pending.response, { ...message, id: pending.request.id });
      pending.response.end();
      return;
    }
    const recipients = subscription ? [subscription] : this.#findRelatedRequests(message);
    for (const { response } of recipients) sendEvent(response, message);
  }

  /** Infers the requests that `message` belongs to, because stdio has only one stream. */
  #findRelatedRequests({ id, method = '', params }: Message): PendingRequest[] {
    const isSubscription = /list_changed$|^notifications\/(resources\/updated|subscriptions\/)/.test(method);
    const candidates = [...this.#pending.values()].filter(
      ({ request }) => (request.method === 'subscriptions/listen') === isSubscription,
    );
    if (params?.progressToken !== undefined) {
      return candidates.filter(({ request }) => getMeta(request.params).progressToken === params.progressToken);
    }
    return id === undefined ? candidates : candidates.slice(-1);
  }

  #end(description: string): void {
    this.ended ??= description;
    for (const { response } of this.#pending.values()) this.#sendExitError(response);
    this.#pending.clear();
    this.#events.emit('end');
  }

  #sendExitError(response: ServerResponse): void {
    if (response.headersSent) response.destroy();
    else response.writeHead(502, { 'Content-Type': 'text/plain' }).end(`the server process ${this.ended}`);
  }
}
