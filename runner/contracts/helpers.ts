import { LIMITS } from '../model/limits.js';
import type { Client, Data, ToolResult } from './client-types.js';
import { getHost } from './host.js';

export type { Client, Data, ElicitationAnswer, Tool, ToolResult } from './client-types.js';

export interface ContractContext {
  client: Client;
  /** The name of the server under test, as reports give it. */
  target: string;
  /** The protocol revision that `client` uses. */
  revision: string;
}

export type Contract = (context: ContractContext) => void | Promise<void>;

/** Gives a contract its types: `export default contract(async ({ client }) => { ... })`. */
export function contract(run: Contract): Contract {
  return run;
}

/**
 * Records a check, and returns whether it passed. The contract continues either way.
 * The label becomes the check's id, so it should be the same in every run. `actual` is shown when the check fails.
 */
export function check(condition: unknown, label: string, actual?: unknown): boolean {
  if (typeof label !== 'string' || !/[\p{L}\p{N}]/u.test(label)) {
    throw new TypeError('check(condition, label) needs a descriptive label as its second argument.');
  }
  if (typeof condition === 'function' || typeof (condition as PromiseLike<unknown>)?.then === 'function') {
    throw new TypeError(
      `The condition of "${label}" is a promise or a function, which is always truthy. Await or call it.`,
    );
  }
  getHost().recordCheck(Boolean(condition), label, actual);
  return Boolean(condition);
}

function getResultText({ content }: ToolResult): string {
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
}

/** Calls a tool, and returns its structured content, else its text as JSON, else its text. A rejection throws. */
export async function call<Result = Data>(
  client: Client,
  name: string,
  args: Record<string, unknown> = {},
): Promise<Result> {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(`${name} was rejected: ${getResultText(result)}`);
  if (result.structuredContent !== undefined) return result.structuredContent;
  try {
    return JSON.parse(getResultText(result));
  } catch {
    return getResultText(result) as Result;
  }
}

export interface Rejection {
  message: string;
  /** Present when it came as a JSON-RPC error. */
  code?: number;
}

/**
 * Calls a tool, and returns how the server refused, whether by `isError` or by a JSON-RPC error, or nothing if the call
 * succeeded. A timeout, an HTTP error and an answer that breaks the tool's output schema are not refusals, and throw.
 */
export async function rejection(
  client: Client,
  name: string,
  args: Record<string, unknown> = {},
): Promise<Rejection | undefined> {
  try {
    const result = await client.callTool({ name, arguments: args });
    return result.isError ? { message: getResultText(result) } : undefined;
  } catch (error) {
    if (!getHost().isServerError(error)) throw error;
    const { message, code } = error as Rejection;
    return { message, code };
  }
}

/** Reads page after page, until the next cursor is null, absent or empty. Throws if they do not end. */
export async function pages<Page = Data, Cursor = string>(
  read: (cursor: Cursor | undefined) => Promise<Page>,
  nextCursor: (page: Page) => Cursor | null | undefined = (page) => (page as Data).nextCursor,
): Promise<Page[]> {
  const results: Page[] = [];
  const seen = new Set<string>();
  let cursor: Cursor | undefined;
  while (results.length < LIMITS.pages) {
    const page = await read(cursor);
    results.push(page);
    cursor = nextCursor(page) ?? undefined;
    if (cursor === undefined || cursor === '') return results;
    const cursorKey = JSON.stringify(cursor);
    if (seen.has(cursorKey)) throw new Error(`The cursor ${cursorKey} was returned twice, so pagination never ends.`);
    seen.add(cursorKey);
  }
  throw new Error(`The pages passed the limit of ${LIMITS.pages}.`);
}
