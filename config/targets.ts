import type { Group } from './option-definition.js';
import { DEFINITIONS, type OptionValues, type ParsedSettings, pickOptions, resolveOptions } from './schema.js';
import { formatUrlSource, getProgramName } from './source.js';

/** The name of every bundled target. */
export const FIXTURE = 'fixture';

export const ISSUER_REQUIREMENT =
  'requires an image, or a start command that has {{issuer}}, {{jwks}} or {{introspection}}';
export const PROVIDER_REQUIREMENT = 'requires a server at a URL, or an authorization server';

interface BaseTarget {
  name: string;
  /** What reports show of the URL or command. Absent for images and bundled targets, which their deployment names. */
  source?: string;
  /** This target's own values of run options. */
  overrides: Partial<OptionValues<{ perTarget: true }>>;
  /** Secrets that the other fields do not reveal, such as a variable that is part of a header value. */
  secrets: string[];
  /** References to unset variables. The target can be listed, but must not be started. */
  configurationErrors?: string[];
}

export interface ServerSettings extends BaseTarget, OptionValues<{ scope: 'server' }> {}

export interface UrlTarget extends ServerSettings {
  kind: 'url';
  url: string;
  start?: string;
}

export interface StdioTarget extends ServerSettings, OptionValues<{ stdio: true }> {
  kind: 'stdio';
  command: string;
}

export interface FixtureTarget extends ServerSettings {
  kind: 'fixture';
}

export interface ImageTarget extends ServerSettings, OptionValues<{ scope: 'image' }> {
  kind: 'image';
  /** Absent for the fixture's image. */
  image?: string;
  stdio: boolean;
}

export interface AuthorizationTarget extends ServerSettings {
  kind: 'authorization';
  url: string;
}

export interface ComposeTarget
  extends ServerSettings,
    OptionValues<{ scope: 'image' }>,
    OptionValues<{ group: 'Compose' }> {
  kind: 'compose';
  service: string;
}

export interface ClientTarget extends BaseTarget, OptionValues<{ scope: 'client' }> {
  kind: 'client';
  /** Absent for the reference client. */
  command?: string;
}

export type ServerTarget = UrlTarget | StdioTarget | FixtureTarget | ImageTarget | ComposeTarget | AuthorizationTarget;
export type Target = ServerTarget | ClientTarget;

export function isBundled(target: Target): boolean {
  if (target.kind === 'image') return !target.image;
  return target.kind === 'client' ? !target.command : target.kind === 'fixture';
}

/** Reports a validation issue for one setting of the target or, if `key` is undefined, for the target itself. */
type ReportIssue = (key: string | undefined, message: string) => void;

function validateKind(own: ParsedSettings, reportIssue: ReportIssue): void {
  const sourceKeys = (
    ['url', 'image', 'compose', 'command', 'bundled', 'stdio', 'authorizationServer'] as const
  ).filter((key) => typeof own[key] === 'string');
  if (sourceKeys.length === 0)
    reportIssue(undefined, 'requires one of url, image, compose, stdio, command, authorizationServer or bundled');
  if (sourceKeys.length > 1) reportIssue(sourceKeys[1], `cannot be used together with ${sourceKeys[0]}`);
  if (sourceKeys.length !== 1) return;
  if (own.start && !own.url) reportIssue('start', 'requires the url at which the server will listen');
  const isImage = !!own.image || own.bundled === 'image';
  const isClient = !!own.command || own.bundled === 'client';
  for (const [key, value] of Object.entries(own)) {
    if (typeof own.stdio === 'string' && DEFINITIONS.get(key)?.stdio) continue;
    const scope = key === 'stdio' && value === true ? 'image' : value !== undefined && DEFINITIONS.get(key)?.scope;
    const { group, commands } = DEFINITIONS.get(key) ?? {};
    if (group === 'Compose' && value !== undefined && !own.compose)
      reportIssue(key, 'applies only to a Compose service');
    if (scope === 'image' && !isImage && !(own.compose && commands?.includes('compose')))
      reportIssue(key, 'applies only to an image');
    if (scope === 'server' && isClient) reportIssue(key, 'applies only to a server');
    if (scope === 'client' && !isClient && own.bundled !== 'both') reportIssue(key, 'applies only to a client');
  }
}

function validateImage(target: ImageTarget, reportIssue: ReportIssue): void {
  if (target.stdio && target.proxy) reportIssue('proxy', 'requires an HTTP server, but stdio is set');
  if (target.stdio && target.issuer) reportIssue('issuer', 'requires an HTTP server, but stdio is set');
  if (target.proxy) return;
  if (target.proxyConfig) reportIssue('proxyConfig', 'requires a proxy: nginx, caddy or traefik');
  if (target.replicas > 1) reportIssue('replicas', 'requires a proxy to distribute the requests');
  if (Object.keys(target.proxyEnv).length > 0) reportIssue('proxyEnv', 'requires a gateway image as the proxy');
  if (target.proxyArgs.length > 0) reportIssue('proxyArgs', 'requires a gateway image as the proxy');
}

/** Sets `publicHost` to the host and port of `publicUrl`. */
function applyPublicUrl(server: ServerSettings, reportIssue: ReportIssue): void {
  if (!server.publicUrl) return;
  const { host } = new URL(server.publicUrl);
  server.publicHost ??= host;
  if (server.publicHost.toLowerCase() !== host)
    reportIssue('publicHost', `differs from the public URL's host, ${host}`);
}

/** Returns the keys of the options in `group` that `settings` enables. */
export function listSetKeys(settings: ParsedSettings, group: Group): string[] {
  return Object.entries(pickOptions(settings, { group }))
    .filter(([, value]) => (typeof value === 'object' ? Object.keys(value).length > 0 : value))
    .map(([key]) => key);
}

/** Decides whether the server gets the test issuer. A top-level option applies only to the targets that can use it. */
function resolveOAuth(server: ServerSettings, own: ParsedSettings, reportIssue: ReportIssue): void {
  const canTrustIssuer =
    !!own.image ||
    !!own.compose ||
    own.bundled === 'image' ||
    /\{\{\s*(issuer|jwks|introspection)\s*\}\}/.test(own.start ?? '');
  const [ownIssuerKey] = listSetKeys(own, 'Test issuer');
  if (ownIssuerKey && !canTrustIssuer) reportIssue(ownIssuerKey, ISSUER_REQUIREMENT);
  server.issuer = canTrustIssuer && own.issuer !== false && listSetKeys(server, 'Test issuer').length > 0;

  const [ownProviderKey] = listSetKeys(own, 'Identity provider');
  if (ownProviderKey && !own.url && !own.authorizationServer) reportIssue(ownProviderKey, PROVIDER_REQUIREMENT);
  if (!own.url) return;
  if (server.tokenUrl && !server.clientId) reportIssue('tokenUrl', 'requires --client-id');
  if (server.tokenUrl && server.issuer) reportIssue('tokenUrl', 'cannot be used together with the test issuer');
  const [orphanKey] = listSetKeys(server, 'Identity provider').filter((key) =>
    /^(clientId|scopes|resource)$/.test(key),
  );
  if (orphanKey && !server.tokenUrl) reportIssue(orphanKey, 'requires --token-url');
}

/** Completes one entry of `targets` (`own`) with the top-level settings (`shared`) and the defaults. */
export function resolveTarget(
  name: string,
  own: ParsedSettings,
  shared: ParsedSettings,
  reportIssue: ReportIssue,
): Target[] {
  validateKind(own, reportIssue);
  const { url, start, stdio, command, bundled, authorizationServer } = own;
  const base: BaseTarget = { name, overrides: pickOptions(own, { perTarget: true }), secrets: [] };
  const server = { ...base, ...resolveOptions('server', { requireFixtures: !!bundled }, shared, own) };
  applyPublicUrl(server, reportIssue);
  const client: ClientTarget = { kind: 'client', ...base, ...resolveOptions('client', shared, own) };
  resolveOAuth(server, own, reportIssue);
  if (authorizationServer) {
    return [
      { kind: 'authorization', ...server, url: authorizationServer, source: formatUrlSource(authorizationServer) },
    ];
  }
  if (url) return [{ kind: 'url', ...server, url, start, source: formatUrlSource(url) }];
  if (typeof stdio === 'string') {
    const processOptions = pickOptions(resolveOptions('image', own), { stdio: true });
    return [{ kind: 'stdio', ...server, ...processOptions, command: stdio, source: getProgramName(stdio) }];
  }
  if (command) return [{ ...client, command, source: getProgramName(command) }];
  if (bundled === 'client') return [client];
  if (bundled === 'server') return [{ kind: 'fixture', ...server }];
  if (bundled === 'both') return [{ kind: 'fixture', ...server }, client];
  const container = resolveOptions('image', shared, own);
  if (container.restricted && /^(0+|root)(:|$)/.test(container.user ?? ''))
    reportIssue('user', 'must not be root with restricted');
  if (own.compose) {
    if (own.proxyService === own.compose) reportIssue('proxyService', 'must differ from the service under test');
    const project = pickOptions(resolveOptions('source', own), { group: 'Compose' });
    return [{ kind: 'compose', ...server, ...container, ...project, service: own.compose }];
  }
  const image: ImageTarget = { kind: 'image', ...server, ...container, image: own.image, stdio: stdio === true };
  validateImage(image, reportIssue);
  return [image];
}

/** Returns the target name of an image: `orders-dev` for `registry.example/shop/orders:dev`. */
export function toTargetName(image: string): string {
  const [reference = '', digest] = image.split('@');
  const name = reference.slice(reference.lastIndexOf('/') + 1);
  const short = digest && !name.includes(':') ? `${name}-${digest.replace(/.*:/, '').slice(0, 12)}` : name;
  return short.replace(/[^\w.]/g, '-').slice(0, 120) || 'image';
}
