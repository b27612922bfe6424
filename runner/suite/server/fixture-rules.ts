import { GENERIC_TASK_TOOLS } from '../../model/fixture-features.js';
import type { Rule, ScenarioRule } from './rule.js';

export const HTTP: Rule = { transport: 'http' };
const TASKS: ScenarioRule = {
  fixtures: ['test_tool_with_task', ...GENERIC_TASK_TOOLS],
  extension: 'extensions.io.modelcontextprotocol/tasks',
  sharedMemory: true,
};

export const useFixtures = (...fixtures: string[]): Rule => ({ fixtures });
const useInputRequired = (name: string): Rule => useFixtures(`test_input_required_result_${name}`);

/** The rules for the scenarios that apply only to a server with fixtures. */
export const FIXTURE_SCENARIOS: Record<string, ScenarioRule> = {
  'tools-call-simple-text': useFixtures('test_simple_text'),
  'tools-call-image': useFixtures('test_image_content'),
  'tools-call-audio': useFixtures('test_audio_content'),
  'tools-call-embedded-resource': useFixtures('test_embedded_resource'),
  'tools-call-mixed-content': useFixtures('test_multiple_content_types'),
  'tools-call-error': useFixtures('test_error_handling'),
  'tools-call-with-logging': { ...useFixtures('test_tool_with_logging'), waitSeconds: 0.3 },
  'tools-call-with-progress': { ...useFixtures('test_tool_with_progress'), waitSeconds: 0.1 },
  'tools-call-sampling': useFixtures('test_sampling'),
  'tools-call-elicitation': useFixtures('test_elicitation'),
  'elicitation-sep1034-defaults': useFixtures('test_elicitation_sep1034_defaults'),
  'elicitation-sep1330-enums': useFixtures('test_elicitation_sep1330_enums'),
  // No requirement forbids a server to rewrite its own schemas.
  'json-schema-2020-12': { ...useFixtures('json_schema_2020_12_tool'), isAdvisory: true },
  'server-sse-polling': {
    ...HTTP,
    ...useFixtures('test_reconnection'),
    session: true,
    waitSeconds: 0.1,
    // Resumability is a MAY. The priming event and `retry` matter only if the server closes the stream before the response.
    isStricterThanSpec: ({ status }, raws) =>
      status === 'WARNING' &&
      raws.some(({ id, details }) => id === 'stream-closed' && details?.receivedToolResponse === true),
  },
  'resources-read-text': useFixtures('test://static-text'),
  'resources-read-binary': useFixtures('test://static-binary'),
  'resources-templates-read': useFixtures('test://template/{id}/data'),
  'resources-subscribe': useFixtures('test://watched-resource'),
  'resources-unsubscribe': useFixtures('test://watched-resource'),
  'prompts-get-simple': useFixtures('test_simple_prompt'),
  'prompts-get-with-args': useFixtures('test_prompt_with_arguments'),
  'prompts-get-embedded-resource': useFixtures('test_prompt_with_embedded_resource'),
  'prompts-get-with-image': useFixtures('test_prompt_with_image'),
  'completion-complete': useFixtures('test_prompt_with_arguments'),
  'input-required-result-basic-elicitation': useInputRequired('elicitation'),
  'input-required-result-basic-sampling': useInputRequired('sampling'),
  'input-required-result-basic-list-roots': useInputRequired('list_roots'),
  'input-required-result-request-state': useInputRequired('request_state'),
  'input-required-result-multiple-input-requests': useInputRequired('multiple_inputs'),
  'input-required-result-multi-round': useInputRequired('multi_round'),
  'input-required-result-missing-input-response': useInputRequired('elicitation'),
  'input-required-result-non-tool-request': useInputRequired('prompt'),
  'input-required-result-result-type': useInputRequired('elicitation'),
  'input-required-result-tampered-state': useInputRequired('tampered_state'),
  'input-required-result-capability-check': useInputRequired('capabilities'),
  'input-required-result-ignore-extra-params': useInputRequired('elicitation'),
  'input-required-result-validate-input': useInputRequired('elicitation'),
  'tasks-lifecycle': { ...TASKS, waitSeconds: 4.3 },
  'tasks-capability-negotiation': TASKS,
  'tasks-wire-fields': { ...TASKS, waitSeconds: 2.5 },
  'tasks-request-state-removal': TASKS,
  'tasks-mrtr-input': TASKS,
  'tasks-request-headers': { ...TASKS, ...HTTP },
  'tasks-dispatch-and-envelope': { ...TASKS, waitSeconds: 1.2 },
  'tasks-status-notifications': TASKS,
  'tasks-required-task-error': { ...TASKS, expectsOnlyRejections: true },
  'tasks-mrtr-composition': TASKS,
};
