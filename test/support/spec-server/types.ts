import type { IncomingHttpHeaders } from 'node:http';

// biome-ignore lint/suspicious/noExplicitAny: a fault may put any value in any field
export type Json = any;

/** The state of one stateful session, or of one stdio process. */
export interface Session {
  id?: string;
  revision?: string;
  clientCapabilities?: Json;
  logLevel?: string;
  /** The user who owns the session. */
  subject?: string;
  /** The `send` function of each open GET stream. */
  streams: Set<(message: Json) => void>;
  /** Every SSE event that has an id, for resumption. */
  events: { id: string; streamId: string; message?: Json }[];
}

/** One running server. On stdio, each process is one. */
export interface Instance {
  behavior: Behavior;
  sessions: Map<string, Session>;
  /** Free for a case's own state. */
  state: Json;
  /** Ends the server at once, as an uncaught exception would. */
  crash(): void;
}

/** One parsed JSON-RPC message from the client. It may be invalid. */
export interface Call {
  message: Json;
  revision: string;
  isStateless: boolean;
  transport: 'http' | 'stdio';
  session: Session;
  server: Instance;
  /** Sends a message before the response, on the request's own stream. */
  send(message: Json): void;
}

export interface HttpCall {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  rawHeaders: string[];
  /** The body as it arrived, and decoded. */
  chunks: Buffer[];
  text: string;
  /** The parsed body, or undefined if it is not JSON. */
  message: Json;
  server: Instance;
}

/** `body` takes precedence over `events`, and `events` over `json`. Header names are in lower case. */
export interface HttpReply {
  status: number;
  headers?: Record<string, string>;
  json?: Json;
  events?: { id?: string; retry?: number; message?: Json }[];
  /** The elements of an array are written separately. */
  body?: string | Buffer | (string | Buffer)[];
  /** Resets the connection of an open stream after this time. */
  resetAfterMs?: number;
  /** Keeps the stream open. Returns a function to call when the client closes it. */
  onOpen?(send: (message: Json) => void): (() => void) | undefined;
}

export type MethodHandler = (params: Json, call: Call) => Json;

/** Options and hooks. A hook wraps the correct behavior, which it gets as `next`. */
export interface Behavior {
  revisions: string[];
  capabilities: Json;
  tools: Json[];
  prompts: Json[];
  resources: Json[];
  resourceTemplates: Json[];
  pageSize: number;
  /** Whether requests get an SSE stream or one JSON object. */
  responseType: 'sse' | 'json';
  hasEventIds: boolean;
  hasGetStream: boolean;
  /** Whether a stdio process exits when stdin closes. */
  exitsOnEof: boolean;
  /** The issuer that `withAuthorization` trusts. */
  issuerUrl?: string;
  tls?: { cert: string; key: string };
  /** Undefined for a server without sessions. */
  createSessionId: (() => string) | undefined;
  /** Wraps or adds methods. A handler returns the result, or throws an `RpcError`. */
  methods?: Record<string, (params: Json, call: Call, next: (params?: Json) => Promise<Json>) => Json>;
  /** Wraps each message, on both transports. Returns the whole response, or undefined for none. */
  onMessage?(call: Call, next: (message?: Json) => Promise<Json>): Json;
  /** Wraps each HTTP request, the Host and Origin guards included. */
  onHttp?(request: HttpCall, next: (changes?: Partial<HttpCall>) => Promise<HttpReply>): HttpReply | Promise<HttpReply>;
  /** Called when a client disconnects before the end of its request body. */
  onAbortedRequest?(server: Instance): void;
  /** Rewrites the text of one SSE event. */
  formatEvent?(text: string, message: Json): string;
  /** Wraps each chunk of stdin, before it is split into lines. */
  onStdin?(chunk: Buffer, next: (chunk: Buffer) => void, server: Instance): void;
  /** Wraps each line of stdin. */
  onLine?(line: string, next: (line?: string) => Promise<void>, server: Instance): unknown;
  /** Rewrites the output for one message on stdout, line feed included. */
  formatLine?(text: string, message: Json): string | Buffer;
}

/** A server with one fault or, without `expected`, a correct server. */
export interface Case {
  /** States what the server does. Unique among all cases. */
  name: string;
  behavior: Partial<Behavior>;
  /** The tested revision. Default: 2025-11-25. */
  revision?: string;
  /** Default: http. */
  transport?: 'http' | 'stdio';
  /**
   * Every check that does not pass, such as `{ 'json-rpc:batch': 'fail' }`. `advisory` is an unscored warning, and
   * `consequent` is a finding with `causedBy`.
   */
  expected?: Record<string, 'fail' | 'warn' | 'advisory' | 'consequent'>;
  /** Whether the run has a test issuer, and the scopes that its settings name. */
  hasIssuer?: boolean;
  issuerScopes?: string[];
  hasTls?: boolean;
  /** The host name in the server's URL. Default: 127.0.0.1. */
  hostname?: string;
  /** The server's configured `Host` values. Default: the host of its URL. */
  aliases?: string[];
  /** How a second replica differs. With it, the run has a proxy lane. */
  replica?: Partial<Behavior>;
  /** Whether the proxy uses both replicas in turn, and not only the first. */
  isBalanced?: boolean;
  /** Must match the message of one of those checks. */
  message?: RegExp;
  /** Merged over the options of `runProbes`. */
  options?: Json;
}
