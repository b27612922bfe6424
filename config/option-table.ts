import { availableParallelism } from 'node:os';
import * as z from 'zod';
import { TOKEN_TYPES } from '../runner/model/oauth.js';
import { REVISIONS } from '../runner/model/revision.js';
import { DEFAULT_SUITE_VERSION } from '../runner/model/versions.js';
import { defineOptions, GROUP_COMMANDS } from './option-definition.js';
import * as is from './value-schemas.js';

/**
 * Every option, by its key in testbed.yaml. Flags, help, validation, defaults and the types of `Options` and `Target`
 * are derived from this table. After a change, `npm run generate:options` rewrites the JSON Schema and the manual.
 */
// biome-ignore format: one row for each option
export const OPTIONS = {
  ...defineOptions('Server', 'source', {
    url: { flag: '--url URL', schema: is.url, content: 'url', common: true,
      help: "the server's MCP endpoint" },
    start: { flag: '--start CMD', schema: is.string, content: 'command', common: true,
      help: 'start the server at the URL with this shell command, and stop it afterwards' },
    stdio: { flag: '--stdio CMD', schema: z.union([is.string, is.boolean], 'must be a command, or true for an image'), content: 'command', common: true,
      help: 'test the stdio server that this shell command starts' },
    image: { schema: is.image,
      help: "the server's image" },
    authorizationServer: { schema: is.url, content: 'url',
      help: "an authorization server's issuer URL" },
    bundled: { schema: is.oneOf(['server', 'client', 'both', 'image']),
      help: "the bundled fixture server, the reference client, both, or the fixture's image" },
  }),

  ...defineOptions('Client', 'source', {
    command: { flag: '--command CMD', schema: is.string, content: 'command', common: true,
      help: "start the client with this shell command, followed by the server's URL" },
  }),

  ...defineOptions('Container', 'image', {
    port: { flag: '--port N', schema: is.port, defaultHelp: 'the only exposed port', commands: [...GROUP_COMMANDS.Container, 'init'], common: true,
      help: 'the port in the container' },
    path: { flag: '--path P', schema: is.string.regex(/^\/\S*$/, 'must start with /'), default: '/mcp', content: 'url', common: true,
      help: 'the path of the MCP endpoint' },
    env: { flag: '--env K=V', schema: is.environment, content: 'environment', common: true, stdio: true,
      help: 'set a variable; with no value, K is copied from the current environment' },
    envFile: { flag: '--env-file FILE', schema: is.listOf(is.string), content: 'path', stdio: true,
      help: 'set the variables in this file; --env takes precedence' },
    args: { schema: is.listOf(is.anyString), content: 'arguments', stdio: true,
      help: "arguments that replace the image's CMD, or follow a stdio command" },
    volumes: { flag: '--volume SOURCE:TARGET', schema: is.listOf(is.volume), content: 'volume',
      help: 'mount a path or a named volume' },
    network: { flag: '--network NAME', schema: is.string,
      help: 'also join this existing Docker network' },
    stopGrace: { flag: '--stop-grace SECONDS', schema: is.seconds, default: 10,
      help: 'timeout for the container to exit after its stop signal' },
  }),

  ...defineOptions('Proxy', 'image', {
    proxy: { flag: '--proxy nginx|caddy|traefik|IMAGE', schema: is.string.overwrite((name) => name.replace(/^(nginx|caddy|traefik)$/i, (builtin) => builtin.toLowerCase())), common: true,
      help: 'also test through this proxy or gateway' },
    proxyConfig: { flag: '--proxy-config FILE', schema: is.string, content: 'path',
      help: "the proxy's configuration file" },
    proxyPort: { flag: '--proxy-port N', schema: is.port, default: 8080,
      help: 'the port on which the proxy listens' },
    proxyEnv: { flag: '--proxy-env K=V', schema: is.environment, content: 'environment',
      help: "set a variable in the gateway's container" },
    proxyArgs: { flag: '--proxy-arg ARG', schema: is.listOf(is.anyString), content: 'arguments',
      help: 'pass an argument to the gateway' },
    alias: { flag: '--alias NAME', schema: is.listOf(is.host),
      help: 'a network alias for the server' },
    replicas: { flag: '--replicas N', schema: is.integerUpTo(32), default: 1,
      help: 'the number of server containers behind the proxy' },
  }),

  ...defineOptions('Connection', 'server', {
    headers: { flag: '--header NAME:VALUE', schema: is.headers, content: 'headers', common: true,
      help: `add this header to every request; \${VAR} is read from the environment` },
    publicHost: { flag: '--public-host NAME', schema: is.host,
      help: 'the Host header that clients send in production' },
    publicUrl: { flag: '--public-url URL', schema: is.url.refine((url) => !/[?#]|\/\/[^/]*@/.test(url), 'must have no credentials, query or fragment'),
      help: 'the URL by which clients reach the endpoint in production; sets --public-host' },
    allowedOrigins: { flag: '--allowed-origin URL', schema: is.listOf(is.origin),
      help: 'a browser origin that the server allows' },
    caFile: { flag: '--ca-file FILE', schema: is.string, content: 'path', commands: [...GROUP_COMMANDS.Connection, 'authorization'],
      help: 'trust the certificate authorities in this PEM file' },
  }),

  ...defineOptions('Test issuer', 'server', {
    issuer: { flag: '--issuer', schema: is.boolean,
      help: 'start a token issuer for the server to trust; the other --issuer options imply it' },
    issuerTls: { flag: '--issuer-tls', schema: is.boolean,
      help: "serve it over HTTPS; {{ca}} is the path of its CA's certificate" },
    issuerScopes: { flag: '--issuer-scope SCOPE', schema: is.listOf(is.scope), defaultHelp: 'those that the server advertises',
      help: 'grant this scope' },
    issuerClaims: { flag: '--issuer-claim NAME=VALUE', schema: is.claims,
      help: 'add this claim to every token' },
    issuerTokenType: { flag: '--issuer-token-type jwt|at+jwt|opaque', schema: is.oneOf(TOKEN_TYPES), defaultHelp: 'jwt',
      help: "the tokens' typ header, or opaque tokens for {{introspection}}" },
  }),

  ...defineOptions('Identity provider', 'server', {
    tokenUrl: { flag: '--token-url URL', schema: is.secureUrl, content: 'url',
      help: 'the token endpoint, and the only URL that receives the client secret' },
    clientId: { flag: '--client-id ID', schema: is.string,
      help: 'the OAuth client that requests tokens' },
    clientSecretEnv: { flag: '--client-secret-env NAME', schema: is.variableName, default: 'MCP_TESTBED_CLIENT_SECRET',
      help: 'the environment variable that holds the client secret' },
    scopes: { flag: '--scope SCOPE', schema: is.listOf(is.scope),
      help: 'request this scope' },
    resource: { flag: '--resource URI', schema: is.uri, defaultHelp: "the MCP server's public URL",
      help: 'the RFC 8707 resource to request tokens for' },
    callbackPort: { flag: '--callback-port N', schema: is.port, default: 3000, commands: ['authorization'],
      help: 'the port in the redirect URI http://127.0.0.1:N/callback' },
    loginCommand: { flag: '--login-command CMD', schema: is.string, content: 'command', commands: ['authorization'],
      help: 'log in with this shell command, followed by the authorization URL' },
  }),

  ...defineOptions('Access', 'server', {
    requireFixtures: { flag: '--require-fixtures', schema: is.boolean, defaultHelp: 'only for a bundled server',
      help: 'require every fixture feature' },
    allowTools: { flag: '--allow-tool NAME', schema: is.listOf(is.string),
      help: 'call this tool, up to 4 times at each revision' },
    allowResources: { flag: '--allow-resource URI', schema: is.listOf(is.string), content: 'url',
      help: 'read this resource' },
    allowPrompts: { flag: '--allow-prompt NAME', schema: is.listOf(is.string),
      help: 'get this prompt, up to twice at each revision' },
    toolArguments: { schema: is.mapOf(/./, 'tool name', is.mapOf(/^/, 'argument name', z.unknown())),
      help: 'the arguments for each allowed tool, by its name; by default, they are generated from its inputSchema' },
    promptArguments: { schema: is.mapOf(/./, 'prompt name', is.mapOf(/^/, 'argument name', is.anyString)),
      help: 'the arguments for each allowed prompt, by its name' },
    contracts: { flag: '--contract FILE', schema: is.listOf(is.string), content: 'path',
      help: 'also run this contract' },
  }),

  ...defineOptions('Selection', 'run', {
    revisions: { flag: '--revision R', schema: is.listOf(is.oneOf(REVISIONS)).overwrite((revisions) => [...new Set(revisions)].sort()), defaultHelp: 'all that the target supports', rerun: false, common: true, perTarget: true,
      help: 'test this protocol revision' },
    only: { flag: '--only GLOB', schema: is.listOf(is.string), rerun: false, common: true,
      help: 'run only the matching checks' },
    skip: { flag: '--skip GLOB', schema: is.listOf(is.string), rerun: false,
      help: 'exclude the matching checks' },
    shard: { flag: '--shard I/N', schema: is.shard, rerun: false,
      help: 'run shard I of N; `report` merges the shards' },
    checks: { flag: '--checks', schema: is.boolean, commands: ['list'], rerun: false, commandLineOnly: true,
      help: 'with `list`: print each probe check with its level and requirement' },
    suiteVersion: { flag: '--suite-version V', schema: is.string, default: DEFAULT_SUITE_VERSION,
      help: 'use this bundled release of the suite' },
    suitePath: { flag: '--suite-path DIR', schema: is.string, content: 'path',
      help: 'use the suite that is installed in this directory' },
  }),

  ...defineOptions('Gate', 'run', {
    baseline: { flag: '--baseline FILE|DIR', schema: is.string, content: 'path', rerun: false, common: true, perTarget: true,
      help: 'the list of expected failures' },
    requireMetadata: { flag: '--require-metadata', schema: is.boolean,
      help: 'require owner, reason and review-by on every baseline entry' },
    snapshot: { flag: '--snapshot FILE', schema: is.string, content: 'path', rerun: false, perTarget: true,
      help: 'fail on any difference from the results in this file' },
    compareTo: { flag: '--compare-to REPORT|IMAGE', schema: is.string, content: 'release', perTarget: true, commands: GROUP_COMMANDS.Access, common: true,
      help: 'fail on a breaking change since this earlier report.json or released image' },
    update: { flag: '--update', schema: is.boolean, rerun: false, commandLineOnly: true,
      help: 'write the snapshot and update the baseline' },
    gate: { flag: '--gate scored|all', schema: is.oneOf(['scored', 'all']), defaultHelp: 'scored; all if every target is bundled',
      help: 'whether unscored checks can fail the run' },
    failOn: { flag: '--fail-on warn|fail', schema: is.oneOf(['warn', 'fail']), default: 'warn',
      help: 'the lowest severity that fails the run' },
    reportOnly: { flag: '--report-only GLOB', schema: is.listOf(is.string), rerun: false,
      help: 'report the matching checks, but never fail the run for them' },
  }),

  ...defineOptions('Output', 'run', {
    out: { flag: '--out DIR', schema: is.string, default: 'results', content: 'path', rerun: false, common: true,
      help: 'the output directory for reports, raw results and logs' },
  }),

  ...defineOptions('Execution', 'run', {
    timeout: { flag: '--timeout SECONDS', schema: is.seconds, default: 30, common: true, perTarget: true,
      help: 'timeout for readiness, for each request and for each client' },
    concurrency: { flag: '--concurrency N', schema: is.integerUpTo(256), default: availableParallelism(), defaultHelp: 'the number of cores',
      help: 'the maximum number of concurrent processes' },
    idle: { flag: '--idle SECONDS', schema: is.seconds, default: 1,
      help: 'how long probe/streaming leaves a stream idle' },
  }),
};
