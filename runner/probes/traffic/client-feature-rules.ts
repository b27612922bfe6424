import { isEqual } from 'es-toolkit';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { isLoopback } from '../../util/hostnames.js';
import { MODES_SINCE } from '../client-capabilities.js';
import { isCredentialName } from '../credential-names.js';
import type { JsonPath } from '../json-path.js';
import { toJson } from './connection.js';
import type { Inspection } from './inspection.js';

const listBlocks = (message: unknown): Json[] => [toJson(message).content].flat().filter(isJson);

const listBlockIds = (message: unknown, type: string, key: string): string[] =>
  listBlocks(message)
    .flatMap((block) => (block.type === type ? JSON.stringify(block[key]) : []))
    .sort();

function inspectSampling(inspection: Inspection, params: Json, capabilities: Json, path: JsonPath): void {
  const { messages, includeContext = 'none' } = params;
  inspection.verify('sampling-request', includeContext === 'none' || toJson(capabilities.sampling).context, {
    path: [...path, 'includeContext'],
    expected: '"none" for a client without sampling.context',
    actual: 'another value',
    value: includeContext,
    level: 'SHOULD',
  });
  const history = Array.isArray(messages) ? messages : [];
  for (const [index, message] of history.entries()) {
    const resultCount = listBlockIds(message, 'tool_result', 'toolUseId').length;
    inspection.verify('sampling-request', resultCount === 0 || resultCount === listBlocks(message).length, {
      path: [...path, 'messages', index],
      expected: 'only tool results in a message that has one',
      actual: 'other content too',
    });
    const useIds = listBlockIds(message, 'tool_use', 'id');
    const next = history[index + 1];
    const hasResults = toJson(next).role === 'user' && isEqual(listBlockIds(next, 'tool_result', 'toolUseId'), useIds);
    inspection.verify('sampling-request', useIds.length === 0 || hasResults, {
      path: [...path, 'messages', index],
      expected: 'a result for each tool use in the next message',
      actual: 'a tool use without one',
    });
  }
}

/** A host without a dot, such as a container's name, belongs to a development environment. */
function isSecureUrl(url: unknown): boolean {
  if (typeof url !== 'string' || !URL.canParse(url)) return true;
  const { protocol, hostname } = new URL(url);
  return (
    protocol !== 'http:' || isLoopback(hostname) || !/\.(?!(local|localhost|test|internal)$)[a-z]+$/.test(hostname)
  );
}

/** Inspects the `params` of an elicitation, which are at `path` in their message. */
export function inspectElicitation(inspection: Inspection, params: Json, path: JsonPath): void {
  const { mode, url, message, requestedSchema } = params;
  if (mode === 'url') {
    const violation = { path: [...path, 'url'], expected: 'an https URL', actual: 'an http URL', value: url };
    inspection.verify('elicitation-urls', isSecureUrl(url), violation);
    return;
  }
  const fields = Object.values(toJson(toJson(requestedSchema).properties)).map(toJson);
  const texts = [message, ...fields.flatMap(({ title, description }) => [title, description])];
  // Whether the user is meant to open the URL is not visible.
  inspection.verify('elicitation-urls', !texts.some((text) => typeof text === 'string' && /https?:\/\//i.test(text)), {
    path,
    expected: 'a form without links',
    actual: 'a URL in its text',
    level: 'ADVISORY',
  });
}

function inspectElicitedSecrets(inspection: Inspection, { url, requestedSchema }: Json, path: JsonPath): void {
  // A choice or a boolean, such as `reset_password`, holds no secret.
  const [name] =
    Object.entries(toJson(toJson(requestedSchema).properties)).find(([key, field]) => {
      const { type, enum: values, oneOf } = toJson(field);
      return type === 'string' && !values && !oneOf && isCredentialName(key);
    }) ?? [];
  inspection.verify('elicitation-secrets', name === undefined, {
    path: [...path, 'requestedSchema'],
    expected: 'a form without secrets',
    actual: 'a field for a credential',
    value: name,
  });
  if (typeof url !== 'string' || !URL.canParse(url)) return;
  const { password, searchParams } = new URL(url);
  inspection.verify('elicitation-secrets', !password && ![...searchParams.keys()].some(isCredentialName), {
    path: [...path, 'url'],
    expected: 'a URL without credentials',
    actual: 'a URL with one',
  });
}

/** Inspects the content of a server request or an input request, which is at `path` in its message. */
export function inspectClientFeature(inspection: Inspection, request: Json, capabilities: Json, path: JsonPath): void {
  const params = toJson(request.params);
  if (request.method === 'elicitation/create') inspectElicitedSecrets(inspection, params, [...path, 'params']);
  if ((inspection.revision ?? '') < MODES_SINCE) return;
  if (request.method === 'sampling/createMessage')
    inspectSampling(inspection, params, capabilities, [...path, 'params']);
  if (request.method === 'elicitation/create') inspectElicitation(inspection, params, [...path, 'params']);
}
