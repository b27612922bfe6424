import { isValid } from 'date-fns/isValid';
import { parseISO } from 'date-fns/parseISO';
import { INVALID_PARAMS, isJson, METHOD_NOT_FOUND, RESOURCE_NOT_FOUND } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { isStateless } from '../../model/revision.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { assertThat, getResponseDetails, NotApplicable, quoteValue, Skip } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName, createUnknownUri, isUnknownName } from '../unknown-names.js';
import { verifyVariants } from '../wire/raw-requests.js';
import { matchesTemplate } from './allowed-items.js';
import { assertErrorCode, sendRequest } from './requests.js';

const prerequisites = { capabilities: ['resources'] };

/** A template that starts with a variable matches any URI, so a read would use a product resource. */
function skipIfCatchAllTemplate({ profile }: CheckContext): void {
  if (profile.resourceTemplates.items.some(({ uriTemplate }) => String(uriTemplate).startsWith('{'))) {
    throw new NotApplicable('catch-all-template', 'A resource template matches any URI.');
  }
}

/** Builds at most one URI that differs from a listed one in its last segment. It matches no template, and has no host to fetch from. */
function buildSiblingUris({ profile: { resources, resourceTemplates } }: CheckContext): string[] {
  if (resourceTemplates.error) return [];
  return resources.items
    .slice(0, 1)
    .map(({ uri }) => String(uri).replace(/[^/:]*$/, createUnknownName()))
    .filter((uri) => URL.canParse(uri) && !/^https?:/i.test(uri))
    .filter((uri) => !resourceTemplates.items.some(({ uriTemplate }) => matchesTemplate(String(uriTemplate), uri)));
}

function assertNotFound(context: CheckContext, subject: string, uri: string, response: RpcResponse): void {
  if (isStateless(context.revision)) {
    assertErrorCode(subject, response);
    return;
  }
  const { code, message = '' } = response.error ?? {};
  assertThat(code !== METHOD_NOT_FOUND || String(message).includes(uri) || /\bresource\b/i.test(message), {
    subject,
    expected: `error ${RESOURCE_NOT_FOUND}`,
    ...getResponseDetails(response),
    level: 'MUST',
  });
  const deviations = { [INVALID_PARAMS]: SDK_DEVIATIONS.resourceInvalidParams, 0: SDK_DEVIATIONS.errorCodeZero };
  assertErrorCode(subject, response, deviations, RESOURCE_NOT_FOUND);
}

const unknownResource = defineCheck({
  id: 'unknown-resource',
  requirement: {
    level: { '2025-03-26': 'SHOULD', '2026-07-28': 'MUST' },
    summary: '`resources/read` with an unknown URI gets error -32002 or, from 2026-07-28, -32602.',
    specPath: 'server/resources#error-handling',
  },
  prerequisites,
  fix: 'Implement resources/read, and respond to an unknown URI with the error code of the revision, never with a result.',
  async run(context) {
    skipIfCatchAllTemplate(context);
    await verifyVariants([createUnknownUri(), ...buildSiblingUris(context)], async (uri) => {
      const response = await sendRequest(context, 'resources/read', { uri });
      const isSibling = !isUnknownName(uri);
      // A server may serve any name in its scheme.
      if (isSibling && (response.result?.contents as unknown[] | undefined)?.length) return;
      assertNotFound(
        context,
        `resources/read with an unknown URI${isSibling ? ' in the scheme of a listed one' : ''}`,
        uri,
        response,
      );
    });
  },
});

const invalidUri = defineCheck({
  id: 'invalid-uri',
  requirement: {
    level: 'MUST',
    summary: '`resources/read` with a value that is not a URI gets an error, and no 5xx.',
    specPath: 'server/resources#security-considerations',
  },
  prerequisites,
  fix: 'Validate the uri parameter before using it, and respond with error -32602.',
  async run(context) {
    skipIfCatchAllTemplate(context);
    const control = await sendRequest(context, 'resources/read', { uri: createUnknownUri() });
    if (!control.error || control.status >= 500) {
      throw new Skip('control-failed', 'An unknown URI gets no error either: see unknown-resource.');
    }
    const response = await sendRequest(context, 'resources/read', { uri: `not a URI ${createUnknownName()}` });
    const subject = 'resources/read with an invalid URI';
    const { status, error } = response;
    assertThat(status < 500 && (error || status >= 400), {
      subject,
      expected: 'an error',
      ...getResponseDetails(response),
    });
  },
});

const lastModified = defineCheck({
  id: 'last-modified',
  requirement: {
    level: 'SHOULD',
    summary: 'The `lastModified` annotation of a listed resource or template is an ISO 8601 timestamp.',
    specPath: 'server/resources#annotations',
  },
  prerequisites: { ...prerequisites, revisions: { since: '2025-06-18' } },
  fix: 'Format lastModified as ISO 8601, such as 2025-01-12T15:00:58Z.',
  async run({ profile: { resources, resourceTemplates } }) {
    for (const { name, annotations } of [...resources.items, ...resourceTemplates.items]) {
      const value = isJson(annotations) ? annotations.lastModified : undefined;
      assertThat(typeof value !== 'string' || isValid(parseISO(value)), {
        subject: `lastModified of the resource ${quoteValue(name)}`,
        expected: 'an ISO 8601 timestamp',
        actual: 'another string',
        detail: `Its value is ${quoteValue(value)}.`,
      });
    }
  },
});

export const resourceChecks: CheckDefinition[] = [unknownResource, invalidUri, lastModified];
