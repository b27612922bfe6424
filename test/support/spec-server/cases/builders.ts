import { STATELESS_REVISION } from '../defaults.js';
import { RpcError } from '../methods.js';
import type { Behavior, Call, Case, HttpCall, HttpReply, Json } from '../types.js';

export const TEXT = [{ type: 'text', text: 'Done.' }];

/** One fault, the only check that it fails, and the status of that check. */
export type FaultRow = [
  name: string,
  check: string,
  status: 'fail' | 'warn' | 'advisory',
  behavior: Partial<Behavior>,
  rest?: Partial<Case>,
];

/** Converts `rows` to cases, each of which starts from `defaults`. */
export function toCases(rows: FaultRow[], defaults: Partial<Case> = {}): Case[] {
  return rows.map(([name, check, status, behavior, rest]) => ({
    name,
    behavior,
    expected: { [check]: status },
    ...defaults,
    ...rest,
  }));
}

export const throwError = (code: number, data?: Json) => (): never => {
  throw new RpcError(code, 'Failed', data);
};

export function createCounter(format: (count: number) => string): () => string {
  let count = 0;
  return () => format(++count);
}

/** Builds a behavior that rewrites each correct HTTP reply. `rewrite` returns the changes, or a falsy value. */
export function rewriteReply(
  rewrite: (reply: HttpReply, request: HttpCall) => Partial<HttpReply> | false | undefined,
): Partial<Behavior> {
  return {
    async onHttp(request, next) {
      const reply = await next();
      const changes = rewrite(reply, request) || {};
      return { ...reply, ...changes, headers: { ...reply.headers, ...changes.headers } };
    },
  };
}

/** Builds a behavior that replaces request headers before the server validates them. */
export function rewriteHeaders(rewrite: (request: HttpCall) => Json): Partial<Behavior> {
  return { onHttp: (request, next) => next({ headers: { ...request.headers, ...rewrite(request) } }) };
}

/** Builds a behavior that rewrites each correct response. `rewrite` returns the changes, or a falsy value. */
export function rewriteResponse(rewrite: (response: Json, call: Call) => Json): Partial<Behavior> {
  return {
    async onMessage(call, next) {
      const response = await next();
      return response && { ...response, ...rewrite(response, call) };
    },
  };
}

export const rewriteErrorCode = (from: number, code: number): Partial<Behavior> =>
  rewriteResponse(({ error }) => error?.code === from && { error: { ...error, code } });

/** Builds a behavior in which `replace` handles the requests of `method` that match `isAffected`. */
export function replaceWhen(
  method: string,
  isAffected: (params: Json) => unknown,
  replace: NonNullable<Behavior['methods']>[string],
): Partial<Behavior> {
  return { methods: { [method]: (params, call, next) => (isAffected(params) ? replace(params, call, next) : next()) } };
}

/** Repeats a case on each transport, in both wire formats. */
export function repeatOnEveryTransport({ name, ...rest }: Case): Case[] {
  return ['2025-11-25', STATELESS_REVISION].flatMap((revision) =>
    (['http', 'stdio'] as const).map((transport) => ({
      ...rest,
      name: `${name} (${transport}, ${revision})`,
      revision,
      transport,
    })),
  );
}

const expectStatus = (status: 'fail' | 'advisory', ids: string[]): Case['expected'] =>
  Object.fromEntries(ids.map((id) => [`json-rpc:${id}`, status]));
export const expectFailures = (...ids: string[]): Case['expected'] => expectStatus('fail', ids);
export const expectAdvisories = (...ids: string[]): Case['expected'] => expectStatus('advisory', ids);
