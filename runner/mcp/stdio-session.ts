import type { ServerResponse } from 'node:http';
import type { Endpoint } from './http-client.js';
import type { Message } from './json-rpc.js';
import type { StdioChannel } from './stdio-channel.js';

/** On an `initialize` to the bridge: the sender does not test the handshake, so it accepts an initialized process. */
export const REUSE_PROCESS_HEADER = 'mcp-testbed-reuse-process';

/** Returns the headers that let a handshake with `endpoint` reuse a process. An HTTP server gets none. */
export function getReuseHeaders({ openStdioChannel }: Endpoint): Record<string, string> {
  return openStdioChannel ? { [REUSE_PROCESS_HEADER]: 'true' } : {};
}

/** The methods that leave the state of a session unchanged. */
const READ_ONLY_METHOD = /^(ping|\w+(\/templates)?\/list|prompts\/get|resources\/read|completion\/complete)$/;

/** The process of one session on the bridge. Starting a process is most of the cost of testing a stdio server. */
export class StdioSession {
  #handshakeResponse: Message | undefined;
  #isInitialized = false;
  #isUnchanged = true;
  #isResumed = false;

  constructor(
    private readonly channel: StdioChannel,
    /** The `params` of its `initialize`, as JSON. */
    readonly handshakeKey: string,
  ) {}

  /** Whether the process is as it was after its handshake, so that it can serve another session with the same one. */
  get isReusable(): boolean {
    return !!this.#handshakeResponse?.result && this.#isInitialized && this.#isUnchanged && this.channel.isIdle;
  }

  /** Forwards `initialize` or, if the process has already answered it, returns that response again. */
  initialize(message: Message, response: ServerResponse): void {
    if (!this.#handshakeResponse) {
      this.channel.post(message, response, (reply) => (this.#handshakeResponse = reply));
      return;
    }
    this.#isResumed = true;
    const body = JSON.stringify({ ...this.#handshakeResponse, id: message.id });
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(body);
  }

  post(message: Message, response: ServerResponse): void {
    const isInitialized = message.method === 'notifications/initialized';
    if (isInitialized && this.#isResumed) {
      response.writeHead(202).end();
      return;
    }
    this.#isInitialized ||= isInitialized;
    this.#isUnchanged &&= isInitialized || READ_ONLY_METHOD.test(message.method ?? '');
    this.channel.post(message, response);
  }

  /** Returns the channel for sending exact bytes, after which the state of the process is unknown. */
  takeRawChannel(): StdioChannel {
    this.#isUnchanged = false;
    return this.channel;
  }

  stop(): Promise<void> {
    return this.channel.stop();
  }
}
