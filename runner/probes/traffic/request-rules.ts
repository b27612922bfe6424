import { get } from 'es-toolkit/compat';
import type { Json } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS, type Sdk } from '../../model/sdk-deviations.js';
import type { JsonPath } from '../json-path.js';
import { inspectClientFeature } from './client-feature-rules.js';
import { toJson } from './connection.js';
import type { Inspection } from './inspection.js';
import type { Violation } from './results.js';

/** Returns the dotted path of the client capability that a server request needs. */
function getRequiredCapability({ method, params }: Json, capabilities: Json): string | undefined {
  const { tools, toolChoice, mode } = toJson(params);
  if (method === 'roots/list') return 'roots';
  if (method === 'sampling/createMessage') return tools || toolChoice ? 'sampling.tools' : 'sampling';
  if (method !== 'elicitation/create') return undefined;
  if (mode === 'url') return 'elicitation.url';
  // An `elicitation` capability that names no mode stands for forms.
  return toJson(capabilities.elicitation).url ? 'elicitation.form' : 'elicitation';
}

/** These SDKs send what a tool requests, as their documentation shows it, to any client. */
const UNCHECKED_CAPABILITIES: Record<string, Sdk[]> = {
  sampling: ['typescript-1', 'python'],
  elicitation: ['python'],
  'elicitation.form': ['python'],
  'elicitation.url': ['python'],
};

function findSdkDeviation({ stream, isStateless }: Inspection, capability: string): Violation['sdkDeviation'] {
  const sdks = UNCHECKED_CAPABILITIES[capability];
  const isCalling = stream.connection.requests.some(({ method }) => method === 'tools/call');
  return sdks && isCalling && !isStateless ? { sdks, deviation: SDK_DEVIATIONS.uncheckedClientCapability } : undefined;
}

/** Inspects a server request or an input request, which is at `path` in its message. */
export function inspectClientCapabilities(
  inspection: Inspection,
  request: Json,
  capabilities: Json,
  path: JsonPath,
): boolean {
  const capability = getRequiredCapability(request, capabilities);
  if (!capability) return true;
  const isDeclared = inspection.verify('client-capabilities', get(capabilities, capability), {
    path: [...path, 'method'],
    expected: 'only requests for capabilities that the client declared',
    actual: `a request that needs ${capability}`,
    sdkDeviation: findSdkDeviation(inspection, capability),
  });
  if (isDeclared) inspectClientFeature(inspection, request, capabilities, path);
  return isDeclared;
}

/** Inspects a request from the server, and returns whether it is valid. */
export function inspectServerRequest(inspection: Inspection, message: Json): boolean {
  const { connection, kind } = inspection.stream;
  const { id, method } = message;
  const isRepeated = connection.serverRequestIds.has(id);
  connection.serverRequestIds.add(id);
  if (inspection.isStateless) {
    return inspection.report('stream-messages', { expected: 'no request from the server', actual: 'a request' });
  }
  if (connection.isSession && kind !== 'resumed') {
    const violation = { path: ['id'], expected: 'an id that is new in the session', actual: 'a used id', value: id };
    if (!inspection.verify('request-id', !isRepeated, violation)) return false;
  }
  if (connection.isSession && method !== 'ping') {
    const violation = { expected: 'only ping before notifications/initialized', actual: 'another request' };
    if (!inspection.verify('request-after-initialized', connection.isInitialized, violation)) return false;
  }
  const { clientCapabilities } = connection;
  return !clientCapabilities || inspectClientCapabilities(inspection, message, clientCapabilities, []);
}
