import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const PROMPTS: RequirementSection = {
  title: 'Prompts',
  requirements: [
    ...defineRequirements(
      { specPath: 'server/prompts#capabilities' },
      {
        'prompts-declared': {
          must: 'A server with prompts declares `prompts`.',
          checks: ['probe/lifecycle:undeclared-capabilities'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/prompts#capabilities', capability: 'prompts' },
      {
        'prompts-listed': {
          must: 'A server that declares `prompts` answers `prompts/list` and `prompts/get`.',
          checks: ['probe/capabilities:prompts-list', 'probe/capabilities:prompts-get'],
        },
        'prompts-same-on-connections': {
          must: 'The prompt list depends neither on the connection nor on earlier requests.',
          since: '2026-07-28',
          checks: ['probe/lifecycle:stateless-lists', 'probe/calls:lists-unchanged'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/prompts#list-changed-notification', capability: 'prompts.listChanged' },
      {
        'prompts-list-changed': {
          should: 'A change of the prompt list is notified.',
          checks: ['probe/calls:list-changed'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/prompts#promptmessage', capability: 'prompts' },
      {
        'prompt-content': {
          must: 'Images, audio and embedded resources have Base64 data or text, a MIME type and, if a resource, a URI.',
          checks: ['probe/calls:prompt-succeeds'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/prompts#error-handling', capability: 'prompts' },
      {
        'unknown-prompt': { should: 'An unknown prompt gets -32602.', checks: ['probe/features:unknown-prompt'] },
        'prompt-arguments': {
          should: 'Arguments are validated, and a missing required one gets -32602.',
          checks: ['probe/calls:prompt-missing-argument'],
        },
        'prompt-arguments-optional': {
          must: 'A request may omit `arguments` when the prompt requires none.',
          specPath: 'server/prompts#getting-a-prompt',
          checks: ['probe/calls:prompt-arguments-optional'],
        },
        'prompt-internal-error': { should: 'An internal error gets -32603.', unobservable: REASONS.internalError },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/prompts#security', capability: 'prompts' },
      {
        'prompt-injection': {
          must: 'Prompt input and output are validated against injection and unauthorized access.',
          unobservable: REASONS.accessPolicy,
        },
      },
    ),
  ],
};
