import { isEqual } from 'es-toolkit';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import type { ListKind } from '../../mcp/listing.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { AssertionFailure, assertResult, assertThat, NotApplicable, quoteValue, Skip } from '../assertions.js';
import { type CheckContext, defineSetup } from '../context.js';
import { listDeclaredKinds } from '../listings.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { assertErrorCode, sendRequest } from './requests.js';

const specPath = 'server/utilities/pagination';
const someCapability = ['tools', 'prompts', 'resources'];
const MAX_PAGE_COUNT = 10;

/** Reads the first pages of each list that discovery could read. */
const readPages = defineSetup(async (context) => {
  const lists: { kind: ListKind; pages: Json[] }[] = [];
  for (const kind of listDeclaredKinds(context.profile).filter(({ key }) => !context.profile[key].error)) {
    const pages: Json[] = [];
    let cursor: unknown;
    do {
      const { result } = await sendRequest(context, kind.method, pages.length > 0 ? { cursor } : undefined);
      if (result) pages.push(result);
      cursor = result?.nextCursor;
    } while (typeof cursor === 'string' && pages.length < MAX_PAGE_COUNT);
    if (pages.length > 0) lists.push({ kind, pages });
  }
  if (lists.length === 0) throw new Skip('listing-failed', 'No list could be read.');
  return lists;
});

async function listPaginated(context: CheckContext): Promise<{ kind: ListKind; pages: Json[] }[]> {
  const lists = (await readPages(context)).filter(({ pages }) => pages.length > 1);
  if (lists.length === 0) throw new NotApplicable('no-cursor', 'No list has a second page.');
  return lists;
}

const invalidCursor = defineCheck({
  id: 'invalid-cursor',
  requirement: { level: 'SHOULD', summary: 'An invalid cursor gets error -32602.', specPath },
  prerequisites: { someCapability },
  fix: 'Respond with error -32602 to a cursor that the server did not issue.',
  async run(context) {
    let advisory: unknown;
    for (const { kind, pages } of await readPages(context)) {
      const response = await sendRequest(context, kind.method, { cursor: createUnknownName() });
      const isPaginated = typeof pages[0]?.nextCursor === 'string';
      try {
        const deviations = { result: !isPaginated && SDK_DEVIATIONS.cursorIgnored };
        assertErrorCode(`${kind.method} with an invalid cursor`, response, deviations);
      } catch (error) {
        // An advisory result must not hide a failure of a later list.
        if (!(error instanceof AssertionFailure && error.details.deviation)) throw error;
        advisory ??= error;
      }
    }
    if (advisory) throw advisory;
  },
});

const stableCursor = defineCheck({
  id: 'stable-cursor',
  requirement: { level: 'SHOULD', summary: 'A cursor that is used again returns the same page.', specPath },
  prerequisites: { someCapability },
  fix: 'Encode the position in the cursor, so that a client can repeat a request.',
  async run(context) {
    for (const { kind, pages } of await listPaginated(context)) {
      const subject = `${kind.method} with a cursor that was used before`;
      const listIdentities = (page?: Json): unknown[] =>
        [page?.[kind.key]].flat().map((item) => isJson(item) && item[kind.identity]);
      const readAgain = async (): Promise<unknown[]> =>
        listIdentities(
          assertResult(subject, await sendRequest(context, kind.method, { cursor: pages[0]?.nextCursor })),
        );
      // The list may have changed once in between.
      const [second, third] = [await readAgain(), await readAgain()];
      const isStable = isEqual(second, listIdentities(pages[1])) || (second.length > 0 && isEqual(second, third));
      assertThat(isStable, { subject, expected: 'the same page', actual: 'another page' });
    }
  },
});

const cacheScope = defineCheck({
  id: 'page-cache-scope',
  requirement: {
    level: 'MUST',
    summary: 'All pages of a list have the same `cacheScope`.',
    specPath: 'server/utilities/caching',
  },
  prerequisites: { someCapability, revisions: { since: '2026-07-28' } },
  fix: 'Give every page the cacheScope of the first page.',
  async run(context) {
    for (const { kind, pages } of await listPaginated(context)) {
      // A missing cacheScope is a schema violation, which is reported separately.
      const scopes = [...new Set(pages.flatMap((page) => page.cacheScope ?? []))];
      const subject = `The pages of ${kind.method}`;
      assertThat(scopes.length <= 1, { subject, expected: 'one cacheScope', actual: quoteValue(scopes) });
    }
  },
});

export const paginationChecks: CheckDefinition[] = [invalidCursor, stableCursor, cacheScope];
