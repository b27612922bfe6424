import { noop } from 'es-toolkit';
import { type HttpRequest, sendHttpRequest } from '../mcp/http-response.js';
import type { Message } from '../mcp/json-rpc.js';
import type { McpClient } from '../mcp/session.js';
import type { Exchange } from '../model/check.js';
import { sendControlRequest } from './stream-monitor.js';

export interface BackgroundStream {
  /** Whether the server has accepted the stream, and has not ended it. */
  isOpen: boolean;
  /** The messages that have arrived. A reader may remove them. */
  messages: Message[];
  exchange: Exchange;
}

/** Opens a long-lived stream, and declines the requests on it. The traffic checks inspect its messages. */
export async function openBackgroundStream(
  client: McpClient,
  request: HttpRequest,
  signal?: AbortSignal,
): Promise<BackgroundStream> {
  const pending = sendHttpRequest(client.httpClient, request, signal);
  const stream: BackgroundStream = {
    isOpen: false,
    messages: [],
    exchange: client.httpClient.exchanges.at(-1) as Exchange,
  };
  const opened = pending.then((response) => {
    stream.isOpen = response.ok && response.isStream;
    const readMessages = async (): Promise<void> => {
      for await (const message of client.readMessages(response, { resume: false })) stream.messages.push(message);
    };
    readMessages()
      .catch(noop)
      .finally(() => {
        stream.isOpen = false;
      });
  });
  // Some servers send the response headers only with the first event.
  await Promise.race([opened.catch(noop), sendControlRequest(client).catch(noop)]);
  return stream;
}
