import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const CLIENT_FEATURES: RequirementSection = {
  title: 'Use of sampling, elicitation and roots',
  requirements: [
    ...defineRequirements(
      { specPath: 'client/sampling#capabilities', since: '2025-11-25' },
      {
        'sampling-tools-declared': {
          must: 'Sampling with tools is requested only from a client that declares `sampling.tools`.',
          checks: ['probe/traffic:client-capabilities'],
        },
        'sampling-context': {
          should: '`includeContext` is left at `none` unless the client declares `sampling.context`.',
          checks: ['probe/traffic:sampling-request'],
        },
        'sampling-tool-results': {
          must: 'Each tool use in a sampling request is followed by a message of only its results.',
          specPath: 'client/sampling#message-content-constraints',
          checks: ['probe/traffic:sampling-request'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'client/sampling#security-considerations' },
      {
        'sampling-content': {
          should: 'Sampled content is validated, and tool loops are bounded.',
          unobservable: REASONS.internal,
        },
        'sampling-sensitive-data': {
          must: 'Sensitive data in sampling is handled with care.',
          unobservable: REASONS.sensitiveData,
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'client/roots#security-considerations' },
      {
        'roots-capability': {
          should: 'Roots are requested only from a client that declares them.',
          checks: ['probe/traffic:client-capabilities'],
        },
        'roots-respected': {
          should: "Paths stay within the client's roots, which may change or disappear.",
          unobservable: REASONS.internal,
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'client/elicitation#security-considerations', since: '2025-06-18' },
      {
        'elicitation-sensitive': {
          must: 'A form asks for no secret, and a URL holds no credential or personal data.',
          checks: ['probe/traffic:elicitation-secrets'],
        },
        'elicitation-validated': {
          should: 'Elicited data is validated against the requested schema.',
          unchecked:
            "Needs an accepted elicitation. No probe accepts one, because that may confirm an action in the user's name.",
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'client/elicitation#capabilities', since: '2025-11-25' },
      {
        'elicitation-modes': {
          must: 'Only elicitation modes that the client declared are used.',
          checks: ['probe/traffic:client-capabilities', 'probe/calls:tool-partial-client'],
        },
        'elicitation-url-members': {
          must: 'A URL elicitation has its mode, a message and a valid URL.',
          checks: ['probe/traffic:message-schema', 'probe/traffic:input-required'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'client/elicitation#security-considerations', since: '2025-11-25' },
      {
        'elicitation-urls': {
          should: 'An elicitation URL uses HTTPS outside development, and a form has no links.',
          checks: ['probe/traffic:elicitation-urls'],
        },
        'elicitation-identity': {
          must: 'An elicitation and its state are bound to the verified user who began it.',
          unobservable: "The user's side of the flow takes place outside MCP.",
        },
        'elicitation-credentials': {
          must: 'URL elicitation neither authorizes the client nor passes third-party credentials to or from it.',
          unobservable: "The user's side of the flow takes place outside MCP.",
        },
        'elicitation-declined': {
          must: 'A declined, cancelled or failed elicitation is handled.',
          since: '2026-07-28',
          checks: ['probe/calls:tool-input-declined'],
        },
        'elicitation-complete': {
          must: 'A completion notification has the `elicitationId`, and goes only to the client that began it.',
          until: '2025-11-25',
          unobservable: "The user's side of the flow takes place outside MCP.",
        },
        'elicitation-required-error': {
          must: '-32042 is sent only when URL elicitations are required, and lists them.',
          until: '2025-11-25',
          checks: ['probe/traffic:error-code'],
        },
      },
    ),
  ],
};
