/** Each is one fault in an otherwise correct server. */
export const FAULTS = {
  'origin-any': 'accepts every Origin',
  'origin-post-only': 'guards POST, and leaves GET and DELETE open to every Origin',
  'origin-initialize-only': 'trusts every Origin on a POST inside a session',
  'origin-null': 'accepts the Origin `null`',
  'origin-prefix': 'accepts an Origin that starts like a trusted one',
  'origin-suffix': 'accepts an Origin that ends like a trusted one',
  'origin-400': 'rejects a foreign Origin with 400',
  'host-any': 'has no Host allowlist',
  'host-prefix': 'accepts a Host that starts like an allowed one',
  'host-loopback-only': 'answers 421 on /mcp to every name but loopback, whatever `allowedHosts` says',
  'tools-empty': 'declares tools and lists none',
  'prompts-unanswered': 'declares prompts and has no prompts/list',
  'prompts-get-unanswered': 'lists prompts and has no prompts/get',
  'resources-unanswered': 'declares resources and has no resources/list',
  'templates-unanswered': 'declares resources and has no resources/templates/list',
  'subscribe-unanswered': 'declares resources.subscribe and has no resources/subscribe',
  'logging-unanswered': 'declares logging and has no logging/setLevel',
  'completions-unanswered': 'declares completions and has no completion/complete',
  'tasks-unanswered': 'declares tasks and has neither tasks/list nor tasks/cancel',
  'cursor-loop': 'always returns the same cursor',
  'cursor-refused': 'rejects the cursor that it gave',
  'duplicate-tool': 'lists two tools under one name',
  'schema-invalid': 'has a schema with the type `int`',
  'schema-dangling-ref': 'has a schema whose $ref does not resolve',
  'schema-bad-pattern': 'has a schema whose pattern is no regular expression',
  'schema-wrong-dialect': 'declares 2020-12 on a schema with a draft-07 tuple',
  'revision-half-spoken': 'accepts 2025-06-18, then rejects requests that carry it',
  'revision-unknown': 'offers a revision that no suite covers (sdk2)',
  'revision-echo': 'accepts any requested revision',
  'redirect-301': 'redirects /mcp/ with 301, which turns a POST into a GET',
  'redirect-http': 'redirects /mcp/ to http, whichever scheme it was called by',
  'redirect-internal-host': 'redirects /mcp/ to its internal name',
  'cors-blocks-version': 'leaves Mcp-Protocol-Version out of its preflight',
  'cors-hides-session': 'does not expose Mcp-Session-Id',
  'cors-no-delete': 'leaves DELETE out of its preflight',
  'cors-preflight-only': 'sends CORS headers on the preflight alone',
  'cors-preflight-401': 'requires credentials for a preflight (with `auth` or `apiKey`)',
  'auth-optional': 'serves a request that has no token',
  'auth-initialize-only': 'takes a session id in place of a token',
  'auth-403': 'answers 403 when there is no token',
  'auth-500': 'answers 500 to an invalid token',
  'auth-no-challenge': 'leaves resource_metadata out of WWW-Authenticate',
  'auth-no-metadata': 'serves no resource metadata',
  'auth-no-servers': 'names no authorization server in its metadata',
  'auth-localhost-metadata': 'advertises localhost in its challenge and metadata',
  'auth-other-resource': 'names another resource in its metadata',
  'auth-any-audience': 'accepts a token for another audience',
  'auth-any-issuer': 'accepts a token from another issuer',
  'auth-expired': 'accepts an expired token',
  'auth-bad-signature': 'accepts a token whose signature is wrong',
  'auth-unsigned': 'accepts a token with `alg: none`',
  'auth-query-token': 'accepts a token in ?access_token=',
  'auth-other-scheme': 'returns 500 for an Authorization scheme other than Bearer',
  'auth-no-bearer-challenge': 'sends no WWW-Authenticate header',
  'auth-shared-sessions': "accepts one user's token in another user's session",
  'auth-other-issuer': 'names an authorization server that it does not trust',
  'auth-http-issuer': 'also names an authorization server without TLS',
  'auth-http-urls': 'advertises http URLs, whatever the public scheme is',
  'auth-internal-port': 'advertises its listening port',
  'auth-pointer-port': 'has its listening port only in resource_metadata',
  'auth-scopes-string': 'has a string as scopes_supported, for which the SDK discards the metadata',
  'auth-scope-ignored': 'names a scope in its challenge, and accepts a token without it',
  'auth-scope-401': 'returns 401 for a token without the scope',
  'auth-scope-no-error': 'omits error="insufficient_scope" from its 403',
  'auth-scope-no-parameter': 'omits scope from its 403',
  'auth-scope-unadvertised': 'names the required scope only in its 403',
  'auth-scope-incomplete': 'advertises only the first of its required scopes',
  'auth-origin-resource': 'advertises its origin as the resource, and expects its endpoint as the audience',
  'auth-offline-access': 'lists offline_access in scopes_supported',
  'stdout-banner': 'prints a banner on stdout (stdio)',
  'stdout-json-log': 'logs each request as JSON on stdout (stdio)',
  'outlives-stdin': 'keeps running when stdin closes (stdio)',
  'ignores-sigterm': 'does nothing on SIGTERM (the program)',
} as const;
export type Fault = keyof typeof FAULTS;

/** `sdk1` keeps sessions. `sdk2` and `stdio` support both wire formats, and `sdk1-stdio` only the stateful one. */
export const KINDS = ['sdk1', 'sdk1-stateless', 'sdk2', 'stdio', 'sdk1-stdio'] as const;

export interface ProductOptions {
  /** Default: `sdk1`. */
  kind?: (typeof KINDS)[number];
  fault?: Fault;
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: a free one. */
  port?: number;
  /** Default: /mcp. */
  path?: string;
  /** Host names accepted in addition to loopback, with any port. */
  allowedHosts?: string[];
  /** Accepts only this name, and no Origin but those of `allowedOrigins`. */
  publicHost?: string;
  /** Origins accepted in addition to loopback ones. */
  allowedOrigins?: string[];
  /** Lists this many generated tools in place of its own. */
  tools?: number;
  /** Generated tools in one page. Default: all. */
  pageSize?: number;
  /** Has no resource and no prompt. */
  toolsOnly?: boolean;
  /** Has a tool named `greet`, as the suite's fixtures do. */
  greet?: boolean;
  cors?: boolean;
  /** Redirects the path with a trailing slash to the one without. */
  redirect?: boolean;
  /** Requires a JWT. */
  auth?: { issuer: string; jwks: string; audience: string; scopes?: string[] };
  /** Requires this bearer key, with no OAuth. */
  apiKey?: string;
  /** Serves https with this PEM key and certificate. */
  tls?: { key: string; cert: string };
}

/** Called for each tool call and resource read, as `tools/call NAME` or `resources/read URI`. */
export type Recorder = (use: string) => void;

export function readOptionsFromEnv(env: NodeJS.ProcessEnv): ProductOptions {
  if (env.FAULT && !(env.FAULT in FAULTS)) throw new Error(`Unknown FAULT: ${env.FAULT}`);
  if (env.KIND && !(KINDS as readonly string[]).includes(env.KIND)) throw new Error(`Unknown KIND: ${env.KIND}`);
  const parseNumber = (text?: string) => (text ? Number(text) : undefined);
  return {
    kind: (env.KIND || undefined) as ProductOptions['kind'],
    fault: (env.FAULT || undefined) as Fault,
    host: env.HOST,
    port: parseNumber(env.PORT),
    path: env.MCP_PATH,
    allowedHosts: env.ALLOWED_HOSTS?.split(','),
    publicHost: env.PUBLIC_HOST,
    allowedOrigins: env.ALLOWED_ORIGINS?.split(','),
    tools: parseNumber(env.TOOLS),
    pageSize: parseNumber(env.PAGE_SIZE),
    toolsOnly: Boolean(env.TOOLS_ONLY),
    greet: Boolean(env.GREET),
    cors: Boolean(env.CORS),
    redirect: Boolean(env.REDIRECT),
    auth: env.ISSUER ? { issuer: env.ISSUER, jwks: env.JWKS ?? '', audience: env.AUDIENCE ?? '' } : undefined,
    apiKey: env.API_KEY,
  };
}
