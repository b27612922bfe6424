import { expect, test } from 'vitest';
import { identifySdk } from './identify-sdk.js';
import { markSdkDeviations } from './sdk-advisories.js';

const $schema = 'https://json-schema.org/draft/2020-12/schema';
const listChanged = { listChanged: true };
const capabilities = { tools: listChanged, prompts: listChanged, resources: listChanged, logging: {} };
const TOOLS = {
  go: { inputSchema: { type: 'object', additionalProperties: false }, name: 'find' },
  ruby: { name: 'find', inputSchema: { $schema, type: 'object' } },
  unknown: { name: 'find', inputSchema: { type: 'object', additionalProperties: false } },
};

const LOG_LEVEL = 'probe/features:invalid-log-level';
const MISSING_META = 'server-stateless:sep-2575-request-meta-invalid-missing-meta';
const VERSION = 'server-stateless:sep-2575-server-unsupported-version-error';

test.each([
  [LOG_LEVEL, 'An invalid level: expected error -32602, got a result.', ['go', 'ruby']],
  [LOG_LEVEL, 'An invalid level: expected error -32602, got error -32603.', []],
  [MISSING_META, 'Expected error code -32602, got -32601', ['go']],
  [MISSING_META, 'Expected error code -32602, got undefined', []],
  [VERSION, 'The supported versions: undefined', ['ruby']],
  [VERSION, 'The supported versions: ["1"]', []],
])('%s with "%s" is advisory only on %j', (name, message, expectedSdks) => {
  const [scenario, id] = name.split(':');
  const advisorySdks = Object.entries(TOOLS).flatMap(([sdk, tool]) => {
    const discovery = { profiles: [{ initializeResult: { capabilities }, tools: { items: [tool] } }] };
    const [check] = markSdkDeviations(
      [{ scenario, id, message, status: 'fail', scored: true }],
      identifySdk(discovery),
    );
    return check.scored ? [] : [sdk];
  });
  expect(advisorySdks).toEqual(expectedSdks);
});
