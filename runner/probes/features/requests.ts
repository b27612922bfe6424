import { INVALID_PARAMS, type Json } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import type { SdkDeviation } from '../../model/sdk-deviations.js';
import { AssertionFailure, assertThat, getResponseDetails, Skip } from '../assertions.js';
import { skipIfForbidden } from '../capabilities.js';
import { type CheckContext, getClient } from '../context.js';

/** Sends a request in the shared session. Skips the check if the credentials do not permit the request. */
export async function sendRequest(context: CheckContext, method: string, params?: Json): Promise<RpcResponse> {
  const response = await (await getClient(context)).sendRequest(method, params);
  skipIfForbidden(method, response.status);
  return response;
}

/**
 * Asserts that `response` is the error `code`. `deviations` maps other error codes, or `result`, to the SDK that
 * returns them. A 5xx status or a missing response is a failure at any level.
 */
export function assertErrorCode(
  subject: string,
  response: RpcResponse,
  deviations: Record<number | string, SdkDeviation | false | undefined> = {},
  code: number = INVALID_PARAMS,
): void {
  const { status, result, error } = response;
  const isServerError = status >= 500 || (status < 400 && !result && !error);
  assertThat(error?.code === code && !isServerError, {
    subject,
    expected: `error ${code}`,
    ...getResponseDetails(response),
    ...(isServerError
      ? { level: 'MUST' }
      : { deviation: deviations[result ? 'result' : `${error?.code}`] || undefined }),
  });
}

/** Asserts that a request succeeds without `arguments` if it does with `{}`. */
export async function assertArgumentsOptional(
  subject: string,
  send: (values: Json | undefined) => Promise<RpcResponse>,
): Promise<void> {
  const isSuccess = ({ result }: RpcResponse): boolean => !!result && result.isError !== true;
  const response = await send(undefined);
  if (isSuccess(response)) return;
  if (!isSuccess(await send({}))) throw new Skip('control-failed', `A repeated ${subject} also fails with {}.`);
  throw new AssertionFailure({
    subject: `${subject} without arguments`,
    expected: 'a successful result',
    ...getResponseDetails(response),
    ...(response.result && { actual: 'a result with isError' }),
  });
}
