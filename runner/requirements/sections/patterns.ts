import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const PATTERNS: RequirementSection = {
  title: 'Progress, cancellation, subscriptions and input requests',
  requirements: [
    ...defineRequirements(
      {
        specPath: 'basic/utilities/progress#behavior-requirements',
        statelessSpecPath: 'basic/patterns/progress#behavior-requirements',
      },
      {
        'progress-token': {
          must: 'Progress names only the token of a request in flight, and stops with its response.',
          checks: ['probe/traffic:progress-token'],
        },
        'progress-increases': {
          must: '`progress` increases with each notification.',
          checks: ['probe/traffic:progress-increases'],
        },
        'progress-message': { should: 'A progress message is relevant and readable.', unobservable: REASONS.semantics },
        'progress-rate': { should: 'Progress is tracked by token and rate-limited.', unobservable: REASONS.rateLimit },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/utilities/cancellation#behavior-requirements',
        statelessSpecPath: 'basic/patterns/cancellation#behavior-requirements',
      },
      {
        'cancellation-target': {
          must: 'The server cancels only its own request in flight or, from 2026-07-28, a subscription.',
          checks: ['probe/traffic:cancellation'],
        },
        'cancellation-honored': {
          should: 'A cancelled request is stopped and freed, and gets no response.',
          unobservable:
            'A server may ignore the cancellation of a request that cannot be cancelled, and which those are is not visible.',
        },
        'cancellation-races': {
          must: 'A cancellation that arrives after the response is tolerated.',
          checks: ['probe/lifecycle:cancellation-ignored', 'probe/calls:tool-cancellation'],
        },
        'cancellation-invalid': {
          should: 'A cancellation that is malformed or names an unknown request is ignored.',
          checks: ['probe/lifecycle:cancellation-ignored'],
        },
        'cancellation-logged': { should: 'The reason for a cancellation is logged.', unobservable: REASONS.internal },
        'cancellation-by-disconnect': {
          must: 'A closed response stream cancels its request.',
          since: '2026-07-28',
          transport: 'http',
          unobservable: 'The closed stream was the only channel for that request.',
        },
        'cancellation-silence': {
          must: 'No further message is sent for a cancelled request.',
          since: '2026-07-28',
          transport: 'stdio',
          checks: ['probe/calls:tool-cancellation', 'probe/traffic:cancellation'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/patterns/subscriptions#acknowledgment', since: '2026-07-28' },
      {
        'subscription-acknowledged': {
          must: 'The acknowledgment is the first message of a subscription.',
          checks: ['probe/traffic:subscription', 'server-stateless:sep-2575-server-sends-subscription-ack'],
        },
        'subscription-id': {
          must: 'Each notification of a subscription has the id of its request in `_meta`.',
          checks: ['probe/traffic:subscription', 'server-stateless:sep-2575-server-tags-subscription-id'],
        },
        'subscription-filter': {
          must: 'A subscription delivers only the notification types that were requested.',
          checks: ['probe/traffic:subscription'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/patterns/subscriptions#graceful-closure', since: '2026-07-28' },
      {
        'subscription-result': {
          should: 'A server that ends a subscription answers its request first.',
          checks: ['probe/traffic:subscription-end'],
        },
        'subscription-cancelled': {
          must: 'A server that ends a subscription sends `notifications/cancelled` for it.',
          specPath: 'basic/patterns/cancellation',
          transport: 'stdio',
          unchecked: 'Needs a subscription that is open during a shutdown.',
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/patterns/mrtr#supported-requests', since: '2026-07-28' },
      {
        'no-server-requests': {
          must: 'The server sends no JSON-RPC request.',
          checks: ['probe/traffic:stream-messages'],
        },
        'input-required-methods': {
          must: 'Only `tools/call`, `prompts/get` and `resources/read` return `input_required`.',
          checks: [
            'probe/traffic:input-required',
            'input-required-result-unsupported-methods:sep-2322-not-on-unsupported-requests',
          ],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/patterns/mrtr#server-requirements-basic-workflow', since: '2026-07-28' },
      {
        'input-required-content': {
          must: 'An `input_required` result has `requestState`, or `inputRequests` of the three defined kinds.',
          checks: ['probe/traffic:input-required'],
        },
        'input-requests-declared': {
          must: 'An input request uses only capabilities that the client declared.',
          checks: ['probe/traffic:client-capabilities'],
        },
        'request-state-integrity': {
          must: 'A `requestState` that affects access or logic is integrity-protected, and single-use where it has to be.',
          checks: ['probe/calls:tool-request-state'],
        },
        'request-state-replay': {
          should: 'A `requestState` is bound to its principal, its request and an expiry time.',
          unobservable:
            'It applies to state that needs integrity protection, and what the state affects is not visible.',
        },
        'no-retry-assumed': {
          must: 'The server does not depend on the client retrying.',
          unobservable: REASONS.internal,
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/patterns/mrtr#error-handling', since: '2026-07-28' },
      {
        'input-responses-validated': {
          should:
            'Malformed input responses get an error, unknown ones are ignored, and missing ones are requested again.',
          checks: ['probe/calls:tool-input-responses'],
        },
      },
    ),
  ],
};
