// A resource server as each TypeScript SDK documents it: SDK=1 or SDK=2. It has no insecure override.
import { randomUUID } from 'node:crypto';
import * as express2 from '@modelcontextprotocol/express';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import * as router1 from '@modelcontextprotocol/sdk/server/auth/router.js';
import { McpServer as Sdk1Server } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, OAuthError, OAuthErrorCode, McpServer as Sdk2Server } from '@modelcontextprotocol/server';
import { createRemoteJWKSet, jwtVerify } from 'jose';

const { SDK, ISSUER, AUDIENCE, TOKEN_TYPE, TENANT, HOST = '127.0.0.1', PORT } = process.env;
const SCOPES = ['orders:read'];
const auth = SDK === '1' ? { ...router1, requireBearerAuth } : express2;

const oauthMetadata = await (await fetch(`${ISSUER}/.well-known/openid-configuration`)).json();
const keys = createRemoteJWKSet(new URL(oauthMetadata.jwks_uri));
const resourceServerUrl = new URL(AUDIENCE);

async function verifyAccessToken(token) {
  try {
    const { payload } = await jwtVerify(token, keys, { issuer: ISSUER, audience: AUDIENCE, typ: TOKEN_TYPE });
    if (payload.tenant !== TENANT) throw new Error('Unknown tenant');
    return { token, clientId: payload.client_id, scopes: payload.scope?.split(' ') ?? [], expiresAt: payload.exp };
  } catch (error) {
    // Logging a token gives the tests something to keep out of the outputs.
    console.error(`Rejected ${token}: ${error.message}`);
    throw SDK === '1'
      ? new InvalidTokenError('Invalid token')
      : new OAuthError(OAuthErrorCode.InvalidToken, 'Invalid token');
  }
}

function createServer(McpServer) {
  const server = new McpServer({ name: 'orders', version: '1.0.0' });
  server.registerTool('count_orders', { description: 'Counts the orders.' }, () => ({ content: [] }));
  return server;
}

function createSdk1Handler() {
  const transportsBySession = new Map();
  return async (request, response) => {
    const sessionId = request.get('mcp-session-id');
    let transport = transportsBySession.get(sessionId);
    if (sessionId && !transport) return void response.sendStatus(404);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => transportsBySession.set(id, transport),
        onsessionclosed: (id) => transportsBySession.delete(id),
      });
      await createServer(Sdk1Server).connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  };
}

function createSdk2Handler() {
  const handleRequest = toNodeHandler(createMcpHandler(() => createServer(Sdk2Server)));
  return (request, response) => handleRequest(request, response, request.body);
}

const allowedHosts = ['localhost', '127.0.0.1', resourceServerUrl.hostname];
express2
  .createMcpExpressApp({ host: HOST, allowedHosts, allowedOrigins: allowedHosts })
  .use(auth.mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl, scopesSupported: SCOPES }))
  .all(
    '/mcp',
    auth.requireBearerAuth({
      verifier: { verifyAccessToken },
      requiredScopes: SCOPES,
      resourceMetadataUrl: auth.getOAuthProtectedResourceMetadataUrl(resourceServerUrl),
    }),
    SDK === '1' ? createSdk1Handler() : createSdk2Handler(),
  )
  .listen(Number(PORT), HOST);
process.once('SIGTERM', () => process.exit(0));
