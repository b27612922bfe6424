import { METHOD_NOT_FOUND } from '../mcp/json-rpc.js';
import { LIST_KINDS, type ListKind, readListing } from '../mcp/listing.js';
import type { Listing, RevisionProfile } from '../mcp/server-info.js';
import { PaginationLimitError, UnexpectedResponseError } from '../mcp/session.js';
import { type FailureDetails, getResponseDetails } from './assertions.js';
import { type CheckContext, getClient } from './context.js';

export function listDeclaredKinds({ capabilities }: RevisionProfile): ListKind[] {
  return LIST_KINDS.filter(({ capability }) => capabilities.includes(capability));
}

export function isUnimplemented(error: Error | undefined): boolean {
  return error instanceof UnexpectedResponseError && error.answer.error?.code === METHOD_NOT_FOUND;
}

/** The details of a failure for the error of a listing, whose exchange may be from discovery. */
export function getErrorDetails(error: Error): Pick<FailureDetails, 'actual' | 'detail' | 'exchanges'> {
  if (error instanceof UnexpectedResponseError) return getResponseDetails(error.answer);
  return { actual: 'an incomplete list', detail: `Cause: ${error.message}.` };
}

/** Returns discovery's listing on the direct lane, and reads the list through the proxy on the other. */
export async function getListing(context: CheckContext, kind: ListKind): Promise<Listing> {
  if (context.lane === 'direct') return context.profile[kind.key];
  const listing = await readListing(await getClient(context), kind);
  context.http.signal.throwIfAborted();
  return listing;
}

/** Whether the first page of a list was read, and a later one failed. */
export function isPaginationError(error: Error | undefined): error is Error {
  return error instanceof PaginationLimitError || (error instanceof UnexpectedResponseError && !!error.pageIndex);
}

/** Describes the first page of a list. An error on a later page is left to probe/catalogue. */
export async function getFirstPage(
  context: CheckContext,
  { key, method }: ListKind,
): Promise<{ isEmpty: boolean; error?: Error }> {
  if (context.lane === 'direct') {
    const { items, error } = context.profile[key];
    return isPaginationError(error) ? { isEmpty: false } : { isEmpty: items.length === 0, error };
  }
  const response = await (await getClient(context)).sendRequest(method);
  const page = response.result?.[key];
  if (!Array.isArray(page)) return { isEmpty: true, error: new UnexpectedResponseError(method, response) };
  return { isEmpty: page.length === 0 && typeof response.result?.nextCursor !== 'string' };
}
