import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const AUTHORIZATION: RequirementSection = {
  title: 'Authorization',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic/authorization#token-handling', transport: 'http', condition: 'authorization' },
      {
        'token-required': {
          must: 'A request without a required token gets 401, also inside a session.',
          checks: ['probe/auth:bearer-challenge', 'probe/auth:no-token', 'probe/auth:no-token-in-session'],
        },
        'token-validated': {
          must: 'An invalid or expired token gets 401.',
          checks: [
            'probe/auth:made-up-token',
            'probe/auth:expired-token',
            'probe/auth:bad-signature',
            'probe/auth:unsigned-token',
            'probe/auth:wrong-issuer',
          ],
        },
        'token-audience': {
          must: 'A token for another audience is rejected.',
          since: '2025-06-18',
          checks: ['probe/auth:wrong-audience'],
        },
        'token-passthrough': {
          must: "The client's token is not passed to another service.",
          since: '2025-06-18',
          unobservable: "The server's outgoing requests are not visible.",
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/authorization#token-requirements', transport: 'http', condition: 'authorization' },
      {
        'token-in-query': { must: 'A token is not taken from the query string.', checks: ['probe/auth:query-token'] },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/authorization#error-handling', transport: 'http', condition: 'authorization' },
      {
        'scope-status': {
          must: 'A token without a required scope gets 403.',
          checks: ['probe/auth:insufficient-scope'],
        },
        'malformed-authorization': {
          must: 'A malformed authorization request is rejected as a client error.',
          checks: ['probe/auth:malformed-authorization'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/authorization#authorization-server-location',
        statelessSpecPath: 'basic/authorization/authorization-server-discovery',
        transport: 'http',
        since: '2025-06-18',
        condition: 'authorization',
      },
      {
        'resource-metadata': {
          must: 'Protected resource metadata is served, and names the resource and an authorization server.',
          checks: [
            'probe/auth:metadata',
            'probe/auth:metadata-resource',
            'probe/auth:public-urls',
            'probe/auth:authorization-servers',
          ],
        },
        'metadata-location': {
          must: 'A 401 points to the metadata or, from 2025-11-25, a well-known path serves it.',
          checks: ['probe/auth:metadata-pointer', 'probe/auth:metadata'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/authorization#canonical-server-uri',
        transport: 'http',
        since: '2025-06-18',
        condition: 'authorization',
      },
      {
        'canonical-uri': {
          should:
            'A resource URI is accepted with an upper-case scheme and host, and is given without a trailing slash.',
          unchecked:
            'Needs a token whose audience has an upper-case host, and a statement that the provider does not normalize it.',
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/authorization#scope-challenge-handling',
        transport: 'http',
        since: '2025-11-25',
        condition: 'authorization',
      },
      {
        'scope-advertised': { should: 'A 401 names the required scopes.', checks: ['probe/auth:scope-advertised'] },
        'scope-challenge': {
          should: 'A 403 has an `insufficient_scope` challenge with all required scopes and the metadata URL.',
          checks: ['probe/auth:scope-challenge'],
        },
        'scope-strategy': {
          should: 'Challenged scopes are chosen consistently, and with the user in mind.',
          unobservable: REASONS.accessPolicy,
        },
        'scope-hierarchy': {
          must: 'A broader scope satisfies the narrower ones that it implies.',
          since: '2026-07-28',
          unobservable: REASONS.accessPolicy,
        },
        'no-offline-access': {
          should: '`offline_access` is not advertised as a scope.',
          since: '2026-07-28',
          specPath: 'basic/authorization#refresh-tokens',
          checks: ['probe/auth:no-offline-access'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/authorization#security-considerations', transport: 'http', condition: 'authorization' },
      {
        'token-storage': {
          must: 'Tokens are stored securely, and the security practices of OAuth 2.1 are followed.',
          unobservable: REASONS.internal,
        },
        'proxy-consent': {
          must: "A server that delegates to a third party gets consent for each client, and tracks the third party's tokens.",
          unobservable: "The third party's side of the flow takes place outside MCP.",
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/authorization#server-metadata-discovery',
        transport: 'http',
        until: '2025-03-26',
        condition: 'authorization',
      },
      {
        'authorization-server-metadata': {
          should: 'The server serves authorization server metadata, and supports dynamic client registration.',
          checks: ['probe/auth:server-metadata'],
        },
        'authorization-endpoints': {
          must: 'Its authorization endpoints implement OAuth 2.1 over HTTPS, with PKCE and validated redirect URIs.',
          unchecked: 'Needs a user who signs in.',
        },
      },
    ),
  ],
};
