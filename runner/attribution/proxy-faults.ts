import type { Cause } from '../model/check.js';

/** A difference between the lanes, independent of the kind of proxy. */
export interface ProxyFault {
  /** Completes "the proxy ...". It names no scenario, so that failures with the same cause have the same text. */
  behavior: string;
  fixKey: keyof typeof FIXES;
  /** The header that the fix is about. */
  header?: string;
}

/** `any` is the default for a proxy or gateway without its own entry. HEADER is replaced by the header's name. */
type FixByProxy = { any: string } & Partial<Record<string, string>>;

const SESSION_ALTERNATIVES =
  'Run one replica, share sessions between replicas, keep none (as 2026-07-28 does), or use nginx.';

const FIXES = {
  requestHeader: {
    any: 'Forward HEADER to the server as the client sent it.',
    nginx:
      'Remove any `proxy_set_header HEADER` and `proxy_pass_request_headers off`. A name with an underscore or a dot also needs `ignore_invalid_headers off;`.',
    caddy: 'Remove the `header_up` or `request_header` line that changes HEADER.',
    traefik: 'Remove HEADER from `customRequestHeaders` in the headers middleware.',
  },
  responseHeader: {
    any: 'Forward HEADER to the client as the server sent it.',
    nginx: 'Remove the `proxy_hide_header` or `proxy_redirect` line that changes HEADER.',
    caddy: 'Remove the `header_down` or `header` line that changes HEADER.',
    traefik: 'Remove HEADER from `customResponseHeaders` in the headers middleware.',
  },
  host: {
    any: 'Forward Host as the client sent it, or reject unknown hosts in the proxy itself.',
    nginx: 'Use `proxy_set_header Host $http_host;`. The default is the name of the upstream, and `$host` has no port.',
    caddy: 'Remove `header_up Host`: Caddy then forwards Host unchanged.',
    traefik: 'Set `passHostHeader: true`, and remove Host from `customRequestHeaders`.',
  },
  origin: {
    any: 'Forward Origin as the client sent it, or respond with 403 to a foreign Origin in the proxy itself.',
    nginx: "Remove `proxy_set_header Origin`, and add your web clients to the server's allowed origins.",
    caddy: "Remove the `header_up` line for Origin, and add your web clients to the server's allowed origins.",
    traefik: "Remove Origin from `customRequestHeaders`, and add your web clients to the server's allowed origins.",
  },
  path: {
    any: 'Forward to the path at which the server listens.',
    nginx: 'A path in `proxy_pass`, even `/`, replaces that of the `location`: omit it.',
    caddy: 'Use `handle` rather than `handle_path`, and remove any `rewrite` or `uri` line.',
    traefik: 'Remove the stripPrefix, addPrefix or replacePath middleware.',
  },
  buffering: {
    any: 'Forward each event immediately.',
    nginx: 'Set `proxy_buffering off;`, and keep X-Accel-Buffering out of `proxy_ignore_headers`.',
    caddy: 'Remove `response_buffers` from `reverse_proxy`.',
    traefik: 'Remove the buffering middleware from the router.',
  },
  gzip: {
    any: 'Do not compress text/event-stream, or flush after each event.',
    nginx: 'Set `gzip off;` in this location, or keep text/event-stream and * out of `gzip_types`.',
    caddy: 'Remove `encode`, or give it a `match` that excludes text/event-stream.',
    traefik: 'Add text/event-stream to `excludedContentTypes` in the compress middleware.',
  },
  idle: {
    any: 'Raise the timeout for responses, or have the server send an SSE comment more often than that.',
    nginx: 'Raise `proxy_read_timeout`, as in `proxy_read_timeout 1h;`.',
    caddy: 'Remove `read_timeout` from `transport http`, and `write` from the timeouts of `servers`.',
    traefik: "Set the entry point's `respondingTimeouts.writeTimeout` and the `responseHeaderTimeout` to 0.",
  },
  affinity: {
    any: `Send each request to the replica that issued its Mcp-Session-Id. ${SESSION_ALTERNATIVES}`,
    nginx:
      'In an `upstream` block, add `sticky learn create=$upstream_http_mcp_session_id lookup=$http_mcp_session_id zone=mcp_sessions:4m header;`. Hashing the id cannot work, as initialize has none.',
    caddy: `Caddy cannot learn which replica issued an Mcp-Session-Id, and hashing the id cannot work, as initialize has none. ${SESSION_ALTERNATIVES}`,
    traefik: `Traefik cannot learn which replica issued an Mcp-Session-Id, and its affinity needs a cookie, which MCP clients do not keep. ${SESSION_ALTERNATIVES}`,
  },
  sessions: {
    any: "Forward the server's Mcp-Session-Id, or keep a session for each client. Without one, a client has no GET stream, and cannot resume a stream or respond to the server's requests.",
  },
  requestState: { any: 'No proxy setting fixes this: give every replica the same key for signing request state.' },
  route: {
    any: 'Route this host and path to the server. If the proxy serves one name only or strips a path prefix, pass its URL as --public-url.',
  },
  upstream: {
    any: "Forward to the server's own port, by a hostname that it has on the test network: see --alias. The proxy's log has details.",
  },
  credentials: { any: 'Pass the credentials that the proxy requires with --header, or allow this client.' },
  transport: { any: 'Have it serve Streamable HTTP, which replaced that transport in revision 2025-03-26.' },
  revision: { any: 'Have the proxy pass this revision through, or test only those that it supports, with --revision.' },
  clientCapabilities: {
    any: 'A server asks for input, or starts a task, only for a client that declares it. Declare to the server what each client declares, at its own revision, and relay the messages that follow.',
  },
  transparency: {
    any: 'Forward requests and responses unchanged, error statuses and codes included.',
    nginx: 'Look for `proxy_intercept_errors`, `error_page`, `limit_except` and `return` in this location.',
    caddy: 'Look for `handle_response`, `replace_status` and matchers that reject this request.',
    traefik: "Look at the router's rule and its middlewares, such as errors.",
  },
} satisfies Record<string, FixByProxy>;

export function toCause({ behavior, fixKey, header = '' }: ProxyFault, proxyKind: string): Cause {
  const fixes: FixByProxy = FIXES[fixKey];
  const fix = (Object.hasOwn(fixes, proxyKind) && fixes[proxyKind]) || fixes.any;
  return { summary: `the proxy ${behavior}`, fix: fix.split('HEADER').join(header) };
}

export function buildRequestHeaderFault(header: string): ProxyFault {
  return { behavior: `drops ${header} from requests`, fixKey: 'requestHeader', header };
}

export function buildResponseHeaderFault(header: string): ProxyFault {
  return { behavior: `drops ${header} from responses`, fixKey: 'responseHeader', header };
}

/** Messages that a server sends only to a client that declares the matching capability. */
const NEEDS_CLIENT_CAPABILITY = /^(sampling\/|elicitation\/|roots\/|input_required |tasks$)/;

/** `subject` is a method or a kind of result. */
export function buildForwardingFault(subject: string): ProxyFault {
  const fixKey = NEEDS_CLIENT_CAPABILITY.test(subject) ? 'clientCapabilities' : 'transparency';
  return { behavior: `does not forward ${subject}`, fixKey };
}

export const BUFFERS_EVENTS: ProxyFault = { behavior: 'holds events back in a buffer', fixKey: 'buffering' };
export const BUFFERS_GZIP_EVENTS: ProxyFault = { behavior: 'holds events back to gzip them', fixKey: 'gzip' };
export const CLOSES_IDLE_STREAMS: ProxyFault = { behavior: 'cuts a quiet stream', fixKey: 'idle' };
export const ISSUES_NO_SESSION: ProxyFault = {
  behavior: 'issues no session where the server issues one',
  fixKey: 'sessions',
};
export const NO_SESSION_AFFINITY: ProxyFault = {
  behavior: "sends a session's requests to replicas that do not hold it",
  fixKey: 'affinity',
};
