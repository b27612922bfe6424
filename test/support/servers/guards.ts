import type { Request, RequestHandler } from 'express';
import { sendError } from './endpoint.js';
import type { ProductOptions } from './options.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

export function createHostGuard({ fault, publicHost, allowedHosts = [] }: ProductOptions): RequestHandler {
  const names = fault === 'host-loopback-only' ? LOOPBACK : publicHost ? [publicHost] : [...LOOPBACK, ...allowedHosts];
  const isAllowed = (host: string) =>
    fault === 'host-any' || names.some((name) => (fault === 'host-prefix' ? host.startsWith(name) : host === name));
  return (request, response, next) =>
    isAllowed((request.get('host') ?? '').toLowerCase().replace(/:\d+$/, ''))
      ? next()
      : sendError(response, fault === 'host-loopback-only' ? 421 : 403, 'Invalid Host');
}

export function createOriginGuard({ fault, publicHost, allowedOrigins = [] }: ProductOptions): RequestHandler {
  const isAllowed = (origin: string, request: Request) => {
    const hostname = URL.canParse(origin) ? new URL(origin).hostname : '';
    if (allowedOrigins.includes(origin) || (!publicHost && LOOPBACK.includes(hostname))) return true;
    if (fault === 'origin-post-only') return request.method !== 'POST';
    if (fault === 'origin-initialize-only') return request.method === 'POST' && 'mcp-session-id' in request.headers;
    if (fault === 'origin-null') return origin === 'null';
    if (fault === 'origin-prefix') return origin.startsWith('http://localhost');
    if (fault === 'origin-suffix') return hostname.endsWith('example.com');
    return fault === 'origin-any';
  };
  return (request, response, next) => {
    const origin = request.get('origin');
    if (origin === undefined || isAllowed(origin, request)) return next();
    sendError(response, fault === 'origin-400' ? 400 : 403, 'Invalid Origin');
  };
}

/** Runs after the Origin guard, so every Origin is trusted. */
export function createCorsHandler({ fault, cors }: ProductOptions): RequestHandler {
  const allowed = ['Authorization', 'Content-Type', 'Last-Event-ID', 'Mcp-Method', 'Mcp-Name', 'Mcp-Session-Id'];
  if (fault !== 'cors-blocks-version') allowed.push('Mcp-Protocol-Version');
  const exposed = ['WWW-Authenticate', ...(fault === 'cors-hides-session' ? [] : ['Mcp-Session-Id'])];
  return (request, response, next) => {
    const origin = request.get('origin');
    if (!origin || !(cors || fault?.startsWith('cors-'))) return next();
    if (request.method !== 'OPTIONS') {
      if (fault === 'cors-preflight-only') return next();
      response.set({ 'Access-Control-Allow-Origin': origin, 'Access-Control-Expose-Headers': exposed.join(', ') });
      return next();
    }
    if (fault === 'cors-preflight-401') return next();
    response.set({
      'Access-Control-Allow-Origin': origin,
      'Access-Control-Allow-Methods': fault === 'cors-no-delete' ? 'GET, POST' : 'GET, POST, DELETE',
      'Access-Control-Allow-Headers': allowed.join(', '),
    });
    response.sendStatus(204);
  };
}

export function createSlashRedirect({ fault, redirect, path = '/mcp' }: ProductOptions): RequestHandler {
  return (request, response, next) => {
    if (request.path !== `${path}/` || !(redirect || fault?.startsWith('redirect-'))) return next();
    const scheme = fault === 'redirect-http' ? 'http' : request.protocol;
    const host = fault === 'redirect-internal-host' ? 'orders-7f9c.internal:8000' : request.get('host');
    response.redirect(fault === 'redirect-301' ? 301 : 307, `${scheme}://${host}${path}`);
  };
}
