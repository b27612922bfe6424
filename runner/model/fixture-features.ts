/**
 * The exact names and URIs of the fixtures, by feature. A server that lists one fixture of a feature has that feature,
 * and must then list all of its fixtures.
 */
export const FEATURES = {
  content: [
    'test_simple_text',
    'test_image_content',
    'test_audio_content',
    'test_embedded_resource',
    'test_multiple_content_types',
    'test_error_handling',
  ],
  progress: ['test_tool_with_progress'],
  logging: ['test_tool_with_logging', 'test_logging_tool'],
  sampling: ['test_sampling', 'test_missing_capability'],
  elicitation: [
    'test_elicitation',
    'test_elicitation_sep1034_defaults',
    'test_elicitation_sep1330_enums',
    'test_streaming_elicitation',
  ],
  'json-schema': ['json_schema_2020_12_tool'],
  'sse-polling': ['test_reconnection'],
  resources: ['test://static-text', 'test://static-binary', 'test://template/{id}/data', 'test://watched-resource'],
  prompts: [
    'test_simple_prompt',
    'test_prompt_with_arguments',
    'test_prompt_with_embedded_resource',
    'test_prompt_with_image',
  ],
  'input-required': [
    'test_input_required_result_elicitation',
    'test_input_required_result_sampling',
    'test_input_required_result_list_roots',
    'test_input_required_result_request_state',
    'test_input_required_result_tampered_state',
    'test_input_required_result_multiple_inputs',
    'test_input_required_result_multi_round',
    'test_input_required_result_capabilities',
    'test_input_required_result_prompt',
  ],
  headers: ['test_custom_headers'],
  'list-changes': ['test_trigger_tool_change', 'test_trigger_prompt_change'],
  tasks: ['test_tool_with_task'],
  skills: [
    'skill://test-release-notes/SKILL.md',
    'skill://test-release-notes/references/headings.md',
    'skill://test-word-count/SKILL.md',
  ],
} as const satisfies Record<string, string[]>;

export type Feature = keyof typeof FEATURES;

/** Products also have tools with these names, so they are fixtures only on a server that has the `tasks` feature. */
export const GENERIC_TASK_TOOLS: readonly string[] = [
  'greet',
  'slow_compute',
  'failing_job',
  'protocol_error_job',
  'confirm_delete',
  'multi_input',
];

const FEATURE_BY_FIXTURE = new Map<string, Feature>(
  Object.entries(FEATURES).flatMap(([feature, names]) => names.map((name) => [name, feature as Feature])),
);

type Listings = Record<'tools' | 'prompts' | 'resources' | 'resourceTemplates', { items: Record<string, unknown>[] }>;

/** Returns the feature that has a fixture with this name or URI. Generic task tools have none. */
export function getFeature(name: string): Feature | undefined {
  return FEATURE_BY_FIXTURE.get(name);
}

/** Returns the names of the tools annotated `destructiveHint: true`. They are product tools, whatever their names. */
export function listDestructiveTools({ tools }: Pick<Listings, 'tools'>): string[] {
  return tools.items
    .filter(({ annotations }) => (annotations as { destructiveHint?: unknown } | null)?.destructiveHint === true)
    .map(({ name }) => String(name));
}

/** Returns the fixtures that a server lists. Only these may be called or read without an `--allow-*` flag. */
export function listFixtures(listings: Listings): string[] {
  const destructiveTools = new Set(listDestructiveTools(listings));
  const toolNames = listings.tools.items.map(({ name }) => String(name)).filter((name) => !destructiveTools.has(name));
  const fixtures = [
    ...toolNames,
    ...listings.prompts.items.map(({ name }) => String(name)),
    ...listings.resources.items.map(({ uri }) => String(uri)),
    // The name of the template's variable is not visible in an expanded URI.
    ...listings.resourceTemplates.items.map(({ uriTemplate }) => String(uriTemplate).replace(/\{\w+\}/, '{id}')),
  ].filter((name) => FEATURE_BY_FIXTURE.has(name));
  const hasTasks = fixtures.some((name) => getFeature(name) === 'tasks');
  return [...fixtures, ...toolNames.filter((name) => hasTasks && GENERIC_TASK_TOOLS.includes(name))];
}

export function detectFeatures(listings: Listings): Feature[] {
  return [...new Set(listFixtures(listings).flatMap((name) => getFeature(name) ?? []))];
}
