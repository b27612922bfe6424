import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const LIFECYCLE: RequirementSection = {
  title: 'Lifecycle and versions',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic/lifecycle#initialization', until: '2025-11-25' },
      {
        'initialize-result': {
          must: "`initialize` is answered with the server's capabilities and identity.",
          checks: ['probe/revisions:handshake', 'server-initialize:server-initialize', 'probe/traffic:result-schema'],
        },
        'no-early-requests': {
          should: 'The server sends no request but `ping` before `notifications/initialized`.',
          checks: ['probe/traffic:request-after-initialized'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/lifecycle#version-negotiation', until: '2025-11-25' },
      {
        'version-echoed': {
          must: 'A supported version is answered with the same version.',
          checks: ['probe/revisions:handshake'],
        },
        'version-fallback': {
          must: 'An unsupported version is answered with one that the server supports.',
          checks: ['probe/revisions:negotiation', 'probe/lifecycle:version-fallback'],
        },
        'version-latest': {
          should: 'That version is the latest that the server supports.',
          checks: ['probe/lifecycle:latest-version'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/lifecycle#operation', until: '2025-11-25' },
      {
        'version-respected': {
          should: 'Messages keep to the negotiated version.',
          mustSince: '2025-06-18',
          checks: ['probe/traffic:result-schema', 'probe/traffic:message-schema'],
        },
        'capabilities-respected': {
          should: 'Only negotiated capabilities are used.',
          mustSince: '2025-06-18',
          checks: ['probe/traffic:client-capabilities', 'probe/traffic:server-capabilities'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/lifecycle#timeouts', until: '2025-11-25' },
      {
        'request-timeouts': {
          should: 'A server request has a configurable timeout with a maximum, after which it is cancelled.',
          unobservable: 'No duration is given, so no wait proves that there is none.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/utilities/ping#behavior-requirements', until: '2025-11-25' },
      {
        'ping-answered': {
          must: '`ping` promptly gets an empty result.',
          checks: ['probe/lifecycle:ping', 'ping:ping'],
        },
        'ping-policy': {
          should: 'Pings are periodic, configurable and not excessive, and their failures are logged.',
          unobservable: 'No frequency is given, and configuration and logs are not visible.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/versioning#protocol-version-negotiation', since: '2026-07-28' },
      {
        'discover-implemented': {
          must: '`server/discover` is implemented.',
          checks: ['probe/revisions:handshake', 'server-stateless:sep-2575-server-implements-discover'],
        },
        'unsupported-version-error': {
          must: 'An unsupported version gets -32022, which lists the supported ones.',
          checks: ['server-stateless:sep-2575-server-unsupported-version-error', 'probe/json-rpc:unsupported-version'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/versioning#extension-negotiation', since: '2026-07-28' },
      {
        'extension-names': {
          must: 'An extension identifier is a `_meta` key with a prefix.',
          checks: ['probe/traffic:meta-keys'],
        },
        'extension-fallback': {
          must: 'For a client without an extension, the server uses the core protocol or returns an error.',
          checks: ['probe/traffic:result-schema'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/versioning#backward-compatibility-with-initialization-based-versions', since: '2026-07-28' },
      {
        'initialize-error-versions': {
          should: 'A server without `initialize` names its versions in the error to that request.',
          checks: ['probe/lifecycle:initialize-error-versions'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#statelessness', since: '2026-07-28' },
      {
        'no-connection-context': {
          must: 'Version, capabilities and identity are never taken from an earlier request.',
          checks: ['probe/lifecycle:stateless-lists'],
        },
        'any-connection': {
          should: 'Requests of several conversations may share a connection, and related ones need not.',
          checks: ['probe/json-rpc:concurrent-requests', 'probe/json-rpc:id-scope'],
        },
        'explicit-state': {
          must: 'State that spans requests is referenced by an identifier in each of them.',
          unobservable: REASONS.semantics,
        },
      },
    ),
  ],
};
