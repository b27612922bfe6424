import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const RESOURCES: RequirementSection = {
  title: 'Resources',
  requirements: [
    ...defineRequirements(
      { specPath: 'server/resources#capabilities' },
      {
        'resources-declared': {
          must: 'A server with resources declares `resources`.',
          checks: ['probe/lifecycle:undeclared-capabilities'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/resources#capabilities', capability: 'resources' },
      {
        'resources-listed': {
          must: 'A server that declares `resources` answers `resources/list`.',
          checks: ['probe/capabilities:resources-list'],
        },
        'resources-same-on-connections': {
          must: 'The resource list depends neither on the connection nor on earlier requests.',
          since: '2026-07-28',
          checks: ['probe/lifecycle:stateless-lists'],
        },
        'resources-subscribe': {
          must: 'A server that declares `resources.subscribe` accepts subscriptions.',
          capability: 'resources.subscribe',
          checks: [
            'probe/capabilities:resources-subscribe',
            'probe/capabilities:resources-unsubscribe',
            'probe/capabilities:subscriptions-listen',
            'probe/calls:resource-subscription',
            'probe/calls:resource-unsubscription',
          ],
        },
        'updates-subscribed': {
          should: 'An update is sent only to a client that has subscribed.',
          specPath: 'server/resources#subscriptions',
          capability: 'resources.subscribe',
          until: '2025-11-25',
          checks: ['probe/traffic:resource-updates'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/resources#list-changed-notification', capability: 'resources.listChanged' },
      {
        'resources-list-changed': {
          should: 'A change of the resource list is notified.',
          checks: ['probe/calls:list-changed'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/resources#common-uri-schemes', capability: 'resources' },
      {
        'uri-syntax': { must: 'A resource URI follows RFC 3986.', checks: ['probe/traffic:result-schema'] },
        'https-scheme': {
          should: 'An `https` URI is used only for what a client can fetch itself.',
          unchecked: 'Needs a connection to an address that the server names, which no probe makes.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/resources#error-handling', capability: 'resources' },
      {
        'resource-not-found': {
          should: 'An unknown resource gets -32002 or, from 2026-07-28, -32602, and never empty contents.',
          mustSince: '2026-07-28',
          checks: [
            'probe/features:unknown-resource',
            'sep-2164-resource-not-found:sep-2164-error-code',
            'sep-2164-resource-not-found:sep-2164-no-empty-contents',
          ],
        },
        'resource-internal-error': { should: 'An internal error gets -32603.', unobservable: REASONS.internalError },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/resources#security-considerations', capability: 'resources' },
      {
        'uris-validated': { must: 'Requested URIs are validated.', checks: ['probe/features:invalid-uri'] },
        'binary-encoded': { must: 'Binary contents are Base64.', checks: ['probe/calls:resource-succeeds'] },
        'resource-access-control': {
          should: 'Permissions are checked, and sensitive resources are protected.',
          unobservable: REASONS.accessPolicy,
        },
        'path-traversal': {
          must: 'A `file` URI cannot reach outside the served directories.',
          since: '2026-07-28',
          unchecked: 'Needs a read of a file that was not allowed, which no probe makes.',
        },
      },
    ),
  ],
};
