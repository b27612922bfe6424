import { isWebUrl, WELL_KNOWN_PATH } from '../mcp/resource-metadata.js';
import type { Exchange } from '../model/check.js';
import { truncateAtWord } from '../model/truncate.js';
import { isLoopback } from '../util/hostnames.js';
import { AssertionFailure, assertThat, formatTruncatedList, NotApplicable, Skip } from './assertions.js';
import { findOriginMismatch, getPublicAddress, isSameHostname } from './auth-address.js';
import {
  getAuthorization,
  getMetadataLookup,
  type MetadataLookup,
  noToken,
  readIssuerClaim,
  requireOAuth,
  usesOAuth,
  validToken,
} from './auth-challenge.js';
import type { CheckContext } from './context.js';
import { getHostname } from './hostnames.js';
import { type CheckDefinition, defineCheck } from './probe.js';

export const METADATA_SINCE = '2025-06-18';
const PUBLIC_URL_FIX = "Build these URLs from the server's public address, not from its listen address.";
const STATIC_KEY_FIX =
  'A server that accepts only static keys needs no metadata. To let clients sign in with OAuth, serve it (RFC 9728).';

/** Defines a check of the resource metadata. Its failure is advisory for a server that shows no sign of OAuth. */
function defineMetadataCheck(
  id: string,
  summary: string,
  fix: string,
  verify: (lookup: MetadataLookup, context: CheckContext) => void,
  dependencies: CheckDefinition[] = [],
): CheckDefinition {
  const specPath = {
    [METADATA_SINCE]: 'basic/authorization#authorization-server-location',
    '2026-07-28': 'basic/authorization/authorization-server-discovery#authorization-server-location',
  };
  return defineCheck({
    id,
    requirement: { level: 'MUST', summary, specPath },
    prerequisites: { revisions: { since: METADATA_SINCE } },
    dependsOn: [validToken, ...dependencies],
    fix,
    async run(context) {
      const lookup = await getMetadataLookup(context);
      try {
        verify(lookup, context);
      } catch (error) {
        if (!(error instanceof AssertionFailure)) throw error;
        const overrides = (await usesOAuth(context)) ? {} : ({ level: 'ADVISORY', fix: STATIC_KEY_FIX } as const);
        throw new AssertionFailure({ exchanges: lookup.exchanges, ...error.details, ...overrides });
      }
    },
  });
}

/** Whether a client that addresses the server as `caller` cannot reach `hostname`. */
function isUnreachable({ job }: CheckContext, caller: string, hostname: string): boolean {
  if (hostname === '0.0.0.0' || hostname === '[::]') return true;
  if (isLoopback(caller)) return false;
  // A hostname without a dot is a container name, which resolves only on its own network.
  return isLoopback(hostname) || (!!job.connection.publicHost?.includes('.') && !/[.:]/.test(hostname));
}

function assertPublicOrigin(subject: string, url: URL, context: CheckContext, exchanges: Exchange[]): void {
  const mismatch = findOriginMismatch(url, context);
  const detail = `Its value is ${truncateAtWord(url.href, 300)}, and clients use ${getPublicAddress(context)?.url.origin}.`;
  assertThat(!mismatch, {
    subject,
    expected: `the public ${mismatch}`,
    actual: `another ${mismatch}`,
    detail,
    exchanges,
  });
}

const metadataPointer = defineMetadataCheck(
  'metadata-pointer',
  '`WWW-Authenticate` has an absolute `resource_metadata` URL. After 2025-06-18 it may be omitted.',
  'Send WWW-Authenticate: Bearer resource_metadata="<absolute URL>" with each 401.',
  ({ parameters, challenge: { exchanges } }, { revision }) => {
    const pointer = parameters?.resource_metadata;
    if (pointer === undefined && revision > METADATA_SINCE) {
      throw new NotApplicable('pointer-optional', 'At this revision the well-known path may replace the pointer.');
    }
    assertThat(isWebUrl(pointer), {
      subject: 'WWW-Authenticate, for a request without a token',
      expected: 'an absolute resource_metadata URL',
      actual: pointer === undefined ? 'no resource_metadata' : 'another value',
      exchanges,
    });
  },
);

export const metadata = defineMetadataCheck(
  'metadata',
  'That URL, or a well-known path, returns `resource` and `authorization_servers` without a token.',
  `Serve RFC 9728 metadata at ${WELL_KNOWN_PATH} without a token, with the resource and its authorization servers.`,
  ({ document, externalUrl, exchanges }) => {
    if (!document && externalUrl) {
      const message = `The metadata is at ${truncateAtWord(externalUrl, 300)}, and no other host is contacted.`;
      throw new Skip('external-metadata', message);
    }
    const subject = 'The resource metadata';
    const requests = exchanges.map(({ request, response }) => `GET ${request.path} got HTTP ${response?.status}.`);
    assertThat(document, { subject, expected: 'a JSON document', actual: 'none', detail: requests.join(' ') });
    assertThat(isWebUrl(document.resource), { subject, expected: 'a URL in "resource"', actual: 'no URL' });
    const servers = document.authorization_servers;
    assertThat(Array.isArray(servers) && servers.length > 0 && servers.every(isWebUrl), {
      subject,
      expected: 'a list of URLs in "authorization_servers"',
      actual: 'no such list',
    });
  },
);

const publicUrls = defineMetadataCheck(
  'public-urls',
  'A server that is addressed by a real name advertises no loopback address or container name, and `resource_metadata` has the public scheme and port.',
  PUBLIC_URL_FIX,
  ({ host, parameters, document, challenge, exchanges }, context) => {
    const pointer = parameters?.resource_metadata;
    // The address of the run's own issuer is not the server's choice.
    const issuerOrigin = context.issuer && new URL(context.issuer.url).origin;
    const servers = [document?.authorization_servers].flat().filter(isWebUrl);
    const urls = [pointer, document?.resource, ...servers.filter((url) => new URL(url).origin !== issuerOrigin)].filter(
      isWebUrl,
    );
    const unreachable = urls.filter((url) => isUnreachable(context, getHostname(host), new URL(url).hostname));
    assertThat(unreachable.length === 0, {
      subject: `The URLs advertised for Host ${host}`,
      expected: 'URLs that the client can reach',
      actual: 'a local URL',
      detail: `The server advertises ${formatTruncatedList(unreachable.map((url) => truncateAtWord(url, 300)))}.`,
      exchanges: [...challenge.exchanges, ...exchanges],
    });
    // If `resource` has the same origin, metadata-resource reports the mismatch.
    const resourceOrigin = isWebUrl(document?.resource) && new URL(document.resource).origin;
    if (isWebUrl(pointer) && new URL(pointer).origin !== resourceOrigin) {
      assertPublicOrigin('resource_metadata in WWW-Authenticate', new URL(pointer), context, challenge.exchanges);
    }
    if (urls.length === 0) throw new Skip('no-urls', 'The server advertises no URL.');
    if (urls.some((url) => isLoopback(new URL(url).hostname))) {
      throw new NotApplicable(
        'loopback',
        'The server is addressed as loopback. Pass its real name with --public-host.',
      );
    }
  },
);

/** A client must discard metadata that describes another resource (RFC 9728, section 3.3). */
const metadataResource = defineMetadataCheck(
  'metadata-resource',
  '`resource` has the public scheme, host, port and path, as far as they are known.',
  PUBLIC_URL_FIX,
  ({ host, document, exchanges }, context) => {
    const { url } = context.http.endpoint;
    const caller = getHostname(host);
    const resource = isWebUrl(document?.resource) ? new URL(document.resource) : undefined;
    if (!resource || isUnreachable(context, caller, resource.hostname)) {
      throw new Skip('no-resource', 'The metadata names no usable resource.');
    }
    const isSameHost = isSameHostname(resource.hostname, caller);
    const isPublicName =
      context.job.connection.publicHost !== undefined || (url.protocol === 'https:' && !isLoopback(caller));
    const resourceText = truncateAtWord(resource.href, 300);
    if (!isSameHost && !isPublicName) {
      throw new NotApplicable('no-public-host', `Pass --public-host to verify that ${resourceText} is this server.`);
    }
    const address = getPublicAddress(context);
    const subject = `"resource" in the metadata of ${host}${url.pathname}`;
    const detail = `Its value is ${resourceText}.`;
    const [ownPath = '', resourcePath = ''] = [address?.url ?? url, resource].map(({ pathname }) =>
      pathname.replace(/\/?$/, '/'),
    );
    // A resource may be a parent of the endpoint. Unless the public path is known, a proxy may have stripped a prefix.
    const isSamePath = ownPath.startsWith(resourcePath) || (!address?.isPathKnown && resourcePath.endsWith(ownPath));
    assertThat(isSameHost && isSamePath, { subject, expected: "the server's own URL", actual: 'another URL', detail });
    assertPublicOrigin(subject, resource, context, exchanges);
    const { publicHost, publicUrl } = context.job.connection;
    const isPublicHttp = publicHost && !publicUrl && resource.protocol === 'http:' && !isLoopback(resource.hostname);
    assertThat(!isPublicHttp || context.lane !== 'direct', {
      subject,
      expected: 'an https URL',
      actual: 'an http URL',
      detail: `${detail} Clients that use HTTPS reject it. Pass --public-url to state the scheme.`,
      level: 'ADVISORY',
    });
  },
);

const authorizationServers = defineMetadataCheck(
  'authorization-servers',
  '`authorization_servers` has HTTPS URLs, and names the issuer that the server trusts. Without `--issuer`, a missing issuer is advisory.',
  'List the issuer whose tokens the server accepts, from the same setting that its verifier uses.',
  ({ document }, context) => {
    const servers = [document?.authorization_servers].flat().filter(isWebUrl);
    if (servers.length === 0) throw new Skip('no-metadata', 'The resource metadata was not read.');
    const subject = '"authorization_servers" in the resource metadata';
    const detail = `Its value is ${formatTruncatedList(servers.map((url) => truncateAtWord(url, 300)))}.`;
    const issuer = context.issuer?.url ?? readIssuerClaim(getAuthorization(context));
    // URL libraries add a slash to an empty path, which clients tolerate.
    const isIssuer = (url: string): boolean => url === issuer || url === `${issuer}/`;
    const resourceOrigin = isWebUrl(document?.resource) && new URL(document.resource).origin;
    const isOwn = (url: string): boolean => new URL(url).origin === resourceOrigin;
    const isSecure = (url: string): boolean => /^https:/i.test(url) || isLoopback(new URL(url).hostname);
    assertThat(
      servers.every((url) => isSecure(url) || isOwn(url) || (context.issuer && isIssuer(url))),
      {
        subject,
        expected: 'https URLs',
        actual: 'an http URL',
        detail,
        fix: 'Serve the authorization server over HTTPS, and list that URL.',
      },
    );
    if (!issuer) throw new NotApplicable('unknown-issuer', "The token's issuer is unknown. Use --issuer, or a JWT.");
    if (servers.some(isIssuer)) return;
    if (servers.some(isOwn))
      throw new NotApplicable('own-authorization-server', 'The server is its own authorization server.');
    // A real provider may have an `iss` other than its issuer URL, as the version 1 tokens of Entra ID do.
    throw new AssertionFailure({
      subject,
      expected: 'the issuer of the accepted token',
      actual: 'only other issuers',
      detail: `${detail} The token is from ${truncateAtWord(issuer, 300)}.`,
      level: context.issuer ? 'MUST' : 'ADVISORY',
    });
  },
  [metadata, publicUrls],
);

export const bearerChallenge = defineCheck({
  id: 'bearer-challenge',
  requirement: {
    level: 'MUST',
    summary: 'The 401 of an OAuth server has a `WWW-Authenticate: Bearer` header.',
    specPath: 'https://www.rfc-editor.org/rfc/rfc6750#section-3',
  },
  prerequisites: { revisions: { since: METADATA_SINCE } },
  dependsOn: [noToken, metadataPointer, metadata],
  fix: 'Send WWW-Authenticate: Bearer resource_metadata="<absolute URL>" with each 401.',
  async run(context) {
    await requireOAuth(context);
    const { parameters, challenge } = await getMetadataLookup(context);
    const { exchanges } = challenge;
    assertThat(parameters, {
      subject: 'The 401 for a request without a token',
      expected: 'a Bearer challenge',
      actual: 'none',
      exchanges,
    });
  },
});

export const metadataChecks: CheckDefinition[] = [
  metadataPointer,
  metadata,
  publicUrls,
  metadataResource,
  authorizationServers,
  bearerChallenge,
];
