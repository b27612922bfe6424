import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const UTILITIES: RequirementSection = {
  title: 'Pagination, caching, completion and logging',
  requirements: [
    ...defineRequirements(
      { specPath: 'server/utilities/pagination#implementation-guidelines' },
      {
        'cursors-stable': {
          should: 'Cursors are stable.',
          checks: ['probe/catalogue:pagination-ends', 'probe/features:stable-cursor'],
        },
        'cursor-invalid': { should: 'An invalid cursor gets -32602.', checks: ['probe/features:invalid-cursor'] },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/caching#cacheable-results', since: '2026-07-28' },
      {
        'caching-hints': {
          must: 'Discovery, list and read results have a `cacheScope` and a `ttlMs` of at least 0.',
          checks: [
            'probe/traffic:result-schema',
            'caching:sep-2549-ttl-non-negative',
            'caching:sep-2549-cache-scope-valid',
          ],
        },
        'cache-scope-pages': {
          must: 'All pages of a list have the same `cacheScope`.',
          specPath: 'server/utilities/caching#interaction-with-pagination',
          checks: ['probe/features:page-cache-scope'],
        },
        'cache-scope-access': {
          must: 'Access control does not rest on `cacheScope`, and `public` holds no user data.',
          specPath: 'server/utilities/caching#security-considerations',
          unobservable: REASONS.accessPolicy,
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/completion#capabilities' },
      {
        'completions-declared': {
          must: 'A server with completions declares `completions`, and one without answers -32601.',
          checks: ['probe/features:completion-undeclared'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/completion#error-handling', capability: 'completions' },
      {
        'completion-answered': {
          must: '`completion/complete` is answered, with at most 100 values.',
          checks: [
            'probe/capabilities:completion-complete',
            'probe/calls:prompt-completion',
            'probe/calls:template-completion',
          ],
        },
        'completion-invalid': {
          should: 'An unknown prompt or a missing argument gets -32602.',
          checks: ['probe/features:completion-unknown-prompt', 'probe/features:completion-missing-argument'],
        },
        'completion-internal-error': { should: 'An internal error gets -32603.', unobservable: REASONS.internalError },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/completion#security', capability: 'completions' },
      {
        'completion-inputs-validated': {
          must: 'Completion input is validated.',
          checks: ['probe/features:completion-missing-argument'],
        },
        'completion-relevance': {
          should: 'Suggestions are sorted by relevance, with fuzzy matching where it helps.',
          specPath: 'server/utilities/completion#implementation-considerations',
          unobservable: REASONS.semantics,
        },
        'completion-rate-limit': { must: 'Completion requests are rate-limited.', unobservable: REASONS.rateLimit },
        'completion-disclosure': {
          must: 'Suggestions disclose nothing that the caller may not see.',
          unobservable: REASONS.accessPolicy,
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/logging#capabilities' },
      {
        'logging-declared': {
          must: 'A server that sends log messages declares `logging`.',
          checks: ['probe/traffic:server-capabilities'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/logging#log-levels', capability: 'logging' },
      {
        'log-level-set': {
          must: '`logging/setLevel` is answered.',
          until: '2025-11-25',
          checks: [
            'probe/capabilities:logging-set-level',
            'probe/features:log-levels',
            'logging-set-level:logging-set-level',
          ],
        },
        'log-level-kept': {
          should: 'Log messages keep to the level that `logging/setLevel` set.',
          until: '2025-11-25',
          checks: ['probe/traffic:log-level'],
        },
        'log-level-invalid': {
          should: 'An unknown log level gets -32602.',
          specPath: 'server/utilities/logging#error-handling',
          checks: ['probe/features:invalid-log-level'],
        },
        'log-per-request': {
          must: "A log message is sent only for a request with `logLevel`, at or above it, on that request's stream.",
          since: '2026-07-28',
          specPath: 'server/utilities/logging#per-request-log-level',
          checks: ['probe/traffic:log-level'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/utilities/logging#security', capability: 'logging' },
      {
        'log-secrets': {
          must: 'Log messages hold no credentials, personal data or details that help an attacker.',
          unobservable: REASONS.sensitiveData,
        },
        'log-rate-limit': { should: 'Log messages are rate-limited.', unobservable: REASONS.rateLimit },
        'log-quality': {
          should:
            'Log messages have context and consistent logger names, and are validated, monitored and access-controlled.',
          unobservable: REASONS.semantics,
        },
        'logging-deprecated': {
          should: 'A new implementation does not adopt logging, sampling or roots.',
          since: '2026-07-28',
          specPath: 'deprecated',
          unobservable: 'The age of an implementation is not visible.',
        },
      },
    ),
  ],
};
