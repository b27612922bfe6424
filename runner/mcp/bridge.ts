import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from '../io/listen.js';
import type { ProcessLog } from '../io/process-log.js';
import { getErrorMessage } from '../model/errors.js';
import type { StdioServer } from '../model/job.js';
import { truncateAtWord } from '../model/truncate.js';
import type { Endpoint } from './http-client.js';
import type { Message } from './json-rpc.js';
import { StdioChannel } from './stdio-channel.js';
import { REUSE_PROCESS_HEADER, StdioSession } from './stdio-session.js';
import { attachObserver, type TrafficObserver } from './traffic-observer.js';

const MAX_INVALID_LINES = 20;

export interface Bridge extends Required<Pick<Endpoint, 'openStdioChannel'>> {
  url: URL;
  /** The first distinct lines on stdout that were not protocol messages. */
  strayOutput: string[];
  close(): Promise<void>;
}

/**
 * Serves a stdio server over Streamable HTTP on loopback, for the suite, which has no other transport. Each session
 * has a process to itself, which a later session may reuse. Stateless requests share one process for each protocol version.
 */
export async function startBridge(server: StdioServer, log: ProcessLog, observer?: TrafficObserver): Promise<Bridge> {
  const strayOutput: string[] = [];
  const launched: Promise<StdioChannel>[] = [];
  const sessions = new Map<string, StdioSession>();
  /** By `handshakeKey`. */
  const endedSessions = new Map<string, StdioSession>();
  const shared = new Map<string, Promise<StdioChannel>>();
  // The random path prevents other local programs and web pages from starting the command.
  const path = `/${randomUUID()}`;

  const onInvalidLine = (line: string): void => {
    log.write(`${line}\n`);
    if (strayOutput.length < MAX_INVALID_LINES && !strayOutput.includes(truncateAtWord(line, 200)))
      strayOutput.push(truncateAtWord(line, 200));
  };
  const launchChannel = (): Promise<StdioChannel> => {
    const channel = server.launch().then((process) => {
      log.follow(process.stderr);
      return new StdioChannel(observer ? attachObserver(process, observer) : process, onInvalidLine);
    });
    launched.push(channel);
    return channel;
  };
  const getSharedChannel = (version: string): Promise<StdioChannel> => {
    const channel =
      shared.get(version)?.then((running) => (running.ended ? launchChannel() : running), launchChannel) ??
      launchChannel();
    shared.set(version, channel);
    return channel;
  };

  const openSession = async (handshakeKey: string, mayReuse: boolean): Promise<StdioSession> => {
    const ended = endedSessions.get(handshakeKey);
    if (!mayReuse || !ended?.isReusable) return new StdioSession(await launchChannel(), handshakeKey);
    endedSessions.delete(handshakeKey);
    return ended;
  };

  const handleRequest = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    const id = request.headers['mcp-session-id'] as string | undefined;
    const session = id === undefined ? undefined : sessions.get(id);
    if (request.url !== path || (id !== undefined && !session)) return response.writeHead(404).end();
    if (request.method === 'DELETE' && id && session) {
      sessions.delete(id);
      if (session.isReusable && !endedSessions.get(session.handshakeKey)?.isReusable) {
        endedSessions.set(session.handshakeKey, session);
      } else void session.stop();
      return response.writeHead(200).end();
    }
    if (request.method !== 'POST') return response.writeHead(405).end();

    const message = (await json(request)) as Message;
    if (session) return session.post(message, response);
    if (request.headers['mcp-method'] || message.method !== 'initialize')
      return (await getSharedChannel(String(request.headers['mcp-protocol-version']))).post(message, response);
    const newSession = await openSession(JSON.stringify(message.params), REUSE_PROCESS_HEADER in request.headers);
    const sessionId = randomUUID();
    sessions.set(sessionId, newSession);
    response.setHeader('Mcp-Session-Id', sessionId);
    return newSession.initialize(message, response);
  };

  const { url, close } = await listenOnLoopback(
    createServer((request, response) =>
      handleRequest(request, response).catch((error) =>
        response.writeHead(502).end(`the server could not start: ${getErrorMessage(error)}`),
      ),
    ),
  );
  return {
    url: new URL(path, url),
    strayOutput,
    openStdioChannel: async (sessionId, signal) => {
      const existing = sessions.get(sessionId ?? '');
      if (existing) return existing.takeRawChannel();
      const channel = await launchChannel();
      signal.addEventListener('abort', () => void channel.stop());
      return channel;
    },
    close: async () => {
      await close();
      await Promise.allSettled(launched.map(async (channel) => (await channel).stop()));
    },
  };
}
