import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const MESSAGES: RequirementSection = {
  title: 'Messages',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic#responses' },
      {
        'response-id': {
          must: 'A response has the id of its request, with the same type.',
          checks: [
            'probe/traffic:response-id',
            'probe/json-rpc:string-id',
            'probe/json-rpc:integer-id',
            'probe/json-rpc:error-id',
          ],
        },
        'result-schema': {
          must: 'A result matches the schema of its method in the negotiated revision.',
          checks: ['probe/traffic:result-schema'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#requests', until: '2025-11-25' },
      {
        'server-request-id': {
          must: 'A server request has a string or integer id that the server has not used in the session.',
          checks: ['probe/traffic:request-id'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#notifications' },
      {
        'notification-unanswered': {
          must: 'A notification gets no response.',
          checks: ['probe/json-rpc:notification-unanswered', 'probe/http:notification-accepted'],
        },
        'notification-without-id': { must: 'A server notification has no id.', checks: ['probe/traffic:envelope'] },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#messages' },
      {
        'server-message-schema': {
          must: 'A server request or notification matches the schema of its method.',
          checks: ['probe/traffic:message-schema'],
        },
        'single-message': {
          must: 'Messages are not batched.',
          since: '2025-06-18',
          checks: ['probe/traffic:envelope'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#resulttype', since: '2026-07-28' },
      {
        'result-type': {
          must: 'A result has a `resultType` from the core protocol or from an advertised extension.',
          checks: ['probe/traffic:result-schema'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#error-codes', since: '2026-07-28' },
      {
        'reserved-error-codes': {
          must: 'No undefined code from -32020 to -32099 is sent, nor the retired -32002 and -32042.',
          checks: ['probe/traffic:error-code'],
        },
        'legacy-error-codes': {
          should: 'A new implementation avoids -32000 to -32019, and puts its own codes outside the reserved range.',
          unobservable: 'Existing implementations may keep these codes, and the age of one is not visible.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#meta', since: '2025-06-18' },
      {
        'meta-key-format': {
          must: 'A `_meta` key is an optional dotted prefix and a slash, then a name with alphanumeric ends.',
          checks: ['probe/traffic:meta-keys'],
        },
        'meta-reserved-values': {
          must: 'No assumption is made about the values of reserved `_meta` keys.',
          unobservable: REASONS.internal,
        },
        'meta-reverse-dns': {
          should: 'A `_meta` prefix is in reverse DNS order.',
          since: '2025-11-25',
          unobservable: 'The order of labels cannot be told without knowing the domain.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#meta', since: '2026-07-28' },
      {
        'request-meta-required': {
          must: 'A request without the protocol version or client capabilities gets -32602, with HTTP status 400.',
          checks: [
            'server-stateless:sep-2575-request-meta-invalid-missing-meta',
            'server-stateless:sep-2575-request-meta-invalid-missing-protocol-version',
            'server-stateless:sep-2575-request-meta-invalid-missing-client-capabilities',
            'server-stateless:sep-2575-http-server-meta-invalid-400',
            'probe/json-rpc:required-meta',
          ],
        },
        'missing-capability-error': {
          must: 'A request that needs an undeclared client capability gets -32021, which lists it, with HTTP status 400.',
          checks: ['probe/calls:tool-missing-capability'],
        },
        'server-info-in-results': {
          should: 'Each result identifies the server in `_meta`.',
          checks: ['server-stateless:sep-2575-server-identifies-in-result-meta', 'probe/traffic:server-info'],
        },
        'client-info-ignored': {
          should: '`clientInfo` changes neither behavior nor a security decision.',
          checks: ['server-stateless:sep-2575-request-meta-client-info-optional', 'probe/json-rpc:optional-params'],
        },
        'trace-context': {
          must: '`traceparent`, `tracestate` and `baggage` in `_meta` have their W3C formats.',
          checks: ['probe/traffic:trace-context'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic#json-schema-usage', since: '2025-11-25' },
      {
        'schemas-valid': {
          must: 'Each schema is valid in its declared dialect, or in 2020-12 if it declares none.',
          checks: ['probe/catalogue:schemas-compile'],
        },
        'dialect-support': {
          must: '2020-12 is supported, and a schema in an unsupported dialect gets an error.',
          unobservable: 'No request gives a server a schema.',
        },
        'dialects-documented': {
          should: 'The supported dialects are documented.',
          unobservable: REASONS.documentation,
        },
        'remote-references': {
          must: 'A `$ref` to a network URI is not fetched by default.',
          since: '2026-07-28',
          unobservable: 'No request gives a server a schema.',
        },
        'schema-limits': {
          should: 'Validation is bounded in cost, and a schema with an unresolved `$ref` is rejected.',
          since: '2026-07-28',
          unobservable: 'No request gives a server a schema.',
        },
      },
    ),
  ],
};
