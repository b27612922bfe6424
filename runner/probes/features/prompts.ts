import { INTERNAL_ERROR } from '../../mcp/json-rpc.js';
import { isStateless, type Revision } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { getMethodCheck } from '../capabilities.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { invalidParams } from '../wire/invalid-messages.js';
import { assertErrorCode, sendRequest } from './requests.js';

export function getPromptErrorDeviations(revision: Revision): Record<number, SdkDeviation> {
  return isStateless(revision)
    ? { [INTERNAL_ERROR]: SDK_DEVIATIONS.promptInternalError }
    : { 0: SDK_DEVIATIONS.errorCodeZero };
}

const unknownPrompt = defineCheck({
  id: 'unknown-prompt',
  requirement: {
    level: 'SHOULD',
    summary: '`prompts/get` with an unknown name gets error -32602.',
    specPath: 'server/prompts#error-handling',
  },
  // The dependency runs only on the direct lane, so a failure on the other would be attributed to the proxy.
  prerequisites: { capabilities: ['prompts'], lane: 'direct' },
  dependsOn: [getMethodCheck('prompts/get'), invalidParams],
  fix: 'Respond to an unknown prompt name with error -32602.',
  async run(context) {
    const response = await sendRequest(context, 'prompts/get', { name: createUnknownName() });
    assertErrorCode('prompts/get with an unknown name', response, getPromptErrorDeviations(context.revision));
  },
});

export const promptChecks: CheckDefinition[] = [unknownPrompt];
