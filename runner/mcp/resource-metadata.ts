import type { Exchange } from '../model/check.js';
import { isLoopback } from '../util/hostnames.js';
import { type BearerChallenge, parseBearerChallenge, parseScopes } from './bearer-challenge.js';
import type { RecordingHttpClient } from './http-client.js';
import { type HttpRequest, sendHttpRequest } from './http-response.js';
import { isJson, type Json, parseMessages } from './json-rpc.js';

export const WELL_KNOWN_PATH = '/.well-known/oauth-protected-resource';
const MAX_REQUEST_COUNT = 5;

/** What a client without credentials can learn about how to get them (RFC 9728). */
export interface ResourceMetadata {
  /** The parameters of the Bearer challenge, if the response had one. */
  parameters?: BearerChallenge;
  document?: Json;
  /** The URL of the document, if it is on another host. No request is sent to another host. */
  externalUrl?: string;
  exchanges: Exchange[];
}

export const isWebUrl = (text: unknown): text is string =>
  typeof text === 'string' && /^https?:\/\//i.test(text) && URL.canParse(text);

/** Returns the prefix that the ingress strips from the path of `publicUrl`, or an empty string. */
export function getPathPrefix(endpointUrl: URL, publicUrl: string | undefined): string {
  const getPath = (url: URL): string => url.pathname.replace(/\/$/, '');
  const [publicPath, endpointPath] = [getPath(new URL(publicUrl ?? endpointUrl)), getPath(endpointUrl)];
  return publicPath.endsWith(endpointPath) ? publicPath.slice(0, publicPath.length - endpointPath.length) : '';
}

/** Converts a public URL to the path and query that reach the same resource at `endpointUrl`. */
export function toEndpointPath({ pathname, search }: URL, endpointUrl: URL, publicUrl: string | undefined): string {
  const prefix = getPathPrefix(endpointUrl, publicUrl);
  return (pathname.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) : pathname) + search;
}

/** Looks up the metadata as a client does after `challengeHeader`, but sends every request to the endpoint of `http`. */
export async function fetchResourceMetadata(
  http: RecordingHttpClient,
  challengeHeader: string | undefined,
  headers: HttpRequest['headers'] & { Host: string },
  publicUrl?: string,
): Promise<ResourceMetadata> {
  const parameters = parseBearerChallenge(challengeHeader);
  const metadata: ResourceMetadata = { parameters, exchanges: [] };
  const endpointUrl = http.endpoint.url;
  const baseUrl = new URL(`http://${headers.Host}`);
  const wellKnownPaths = [new URL(publicUrl ?? endpointUrl).pathname, ''].map(
    (path) => WELL_KNOWN_PATH + path.replace(/\/$/, ''),
  );
  const urls = isWebUrl(parameters?.resource_metadata) ? [parameters.resource_metadata] : [...new Set(wellKnownPaths)];
  for (const text of urls) {
    const url = new URL(text, baseUrl);
    const path = toEndpointPath(url, endpointUrl, publicUrl);
    const request = { method: 'GET', path, headers: { ...headers, Accept: 'application/json' } };
    const response = await sendHttpRequest(http, request);
    metadata.exchanges.push(response.exchange);
    const [document] = await Promise.resolve(response.isStream ? '' : response.readText())
      .then(parseMessages)
      .catch(() => []);
    response.close();
    if (response.status === 200 && isJson(document)) return { ...metadata, document };
    if (url.hostname !== baseUrl.hostname && !isLoopback(url.hostname)) metadata.externalUrl = text;
    const { location } = response.headers;
    if (location && URL.canParse(location, baseUrl) && urls.length < MAX_REQUEST_COUNT) urls.push(location);
  }
  return metadata;
}

/** Returns the scopes that a client requests: those of the challenge, or else `scopes_supported`. */
export function getAdvertisedScopes({ parameters, document }: ResourceMetadata): string[] {
  return parseScopes(parameters?.scope || document?.scopes_supported);
}
