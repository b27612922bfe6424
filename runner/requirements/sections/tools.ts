import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const TOOLS: RequirementSection = {
  title: 'Tools',
  requirements: [
    ...defineRequirements(
      { specPath: 'server/tools#capabilities' },
      {
        'tools-declared': {
          must: 'A server with tools declares `tools`.',
          checks: ['probe/lifecycle:undeclared-capabilities'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#capabilities', capability: 'tools' },
      {
        'tools-listed': {
          must: 'A server that declares `tools` answers `tools/list`.',
          checks: ['probe/capabilities:tools-list'],
        },
        'tools-same-on-connections': {
          must: 'The tool list depends neither on the connection nor on earlier requests.',
          since: '2026-07-28',
          checks: ['probe/lifecycle:stateless-lists', 'probe/calls:lists-unchanged'],
        },
        'tools-order': {
          should: 'Tools are listed in a deterministic order.',
          since: '2026-07-28',
          checks: ['tools-list:tools-list-deterministic-order'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#list-changed-notification', capability: 'tools.listChanged' },
      {
        'tools-list-changed': {
          should: 'A change of the tool list is notified.',
          checks: ['probe/calls:list-changed'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#tool', capability: 'tools' },
      {
        'input-schema': {
          must: '`inputSchema` is a valid JSON Schema for an object.',
          checks: ['probe/catalogue:schemas-compile', 'probe/traffic:result-schema'],
        },
        'tool-arguments-optional': {
          must: 'A call may omit `arguments` when the tool requires none.',
          specPath: 'server/tools#calling-tools',
          checks: ['probe/calls:tool-arguments-optional'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#tool-names', capability: 'tools', since: '2025-11-25' },
      {
        'tool-name-format': {
          should: 'A tool name has 1 to 128 ASCII letters, digits, underscores, hyphens and dots.',
          checks: ['tools-list:tools-name-format', 'probe/features:tool-names'],
        },
        'tool-name-unique': { should: 'Tool names are unique.', checks: ['probe/catalogue:unique-names'] },
        'tool-name-case': {
          should: 'Tool names are case-sensitive.',
          checks: ['probe/calls:tool-name-case'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#tool-result', capability: 'tools', since: '2025-06-18' },
      {
        'output-schema': {
          must: 'A tool with an `outputSchema` returns structured content that matches it.',
          checks: ['probe/calls:tool-output-schema'],
        },
        'structured-content-text': {
          should: 'Structured content is also returned as text.',
          checks: ['probe/calls:tool-structured-text'],
        },
        'embedded-resource-capability': {
          should: 'A server that embeds resources declares `resources`.',
          checks: ['probe/calls:tool-embedded-resources'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#error-handling', capability: 'tools' },
      {
        'unknown-tool': { should: 'An unknown tool gets a JSON-RPC error.', checks: ['probe/features:unknown-tool'] },
        'execution-errors': {
          should: 'A failure inside a tool is a result with `isError`, not a JSON-RPC error.',
          checks: ['probe/calls:tool-succeeds'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'server/tools#security-considerations', capability: 'tools' },
      {
        'tool-inputs-validated': {
          must: 'Tool arguments are validated.',
          checks: ['probe/calls:tool-invalid-arguments'],
        },
        'tool-access-control': {
          must: 'Access to tools is controlled, and their output is sanitized.',
          unobservable: REASONS.accessPolicy,
        },
        'tool-rate-limit': { must: 'Tool calls are rate-limited.', unobservable: REASONS.rateLimit },
      },
    ),
  ],
};
