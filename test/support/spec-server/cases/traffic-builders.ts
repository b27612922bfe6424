import { META } from '../methods.js';
import type { Behavior, Call, Json } from '../types.js';

export const LIST = 'resources/templates/list';

export const buildNotification = (name: string, params?: Json): Json => ({
  jsonrpc: '2.0',
  method: `notifications/${name}`,
  params,
});
export const buildLog = (level = 'emergency'): Json => buildNotification('message', { level, data: 'Listed' });
export const buildProgress = (progressToken: Json, progress = 1): Json =>
  buildNotification('progress', { progressToken, progress });
export const getToken = ({ message }: Call): Json => message.params?._meta?.progressToken;

/** Changes each result of `method`. */
export const withResult = (change: (result: Json, call: Call) => Json, method = LIST): Partial<Behavior> => ({
  methods: { [method]: async (_, call, next) => change(await next(), call) },
});

/** Sends messages before each response to `method`. */
export const withMessages = (build: (call: Call) => Json[], method = LIST): Partial<Behavior> =>
  withResult((result, call) => {
    for (const message of build(call)) call.send(message);
    return result;
  }, method);

/** Sends messages during each request that has a progress token. */
export const withProgress = (build: (token: Json) => Json[]): Partial<Behavior> =>
  withMessages((call) => (getToken(call) === undefined ? [] : build(getToken(call))));

/** Appends messages to each response to `LIST`, on either transport. */
export function withTrailingMessages(build: (response: Json, token: Json) => Json[]): Partial<Behavior> {
  const tokens = new Map();
  const createAppender = (format: (json: string) => string) => (text: string, message: Json) =>
    message?.result?.resourceTemplates
      ? text +
        build(message, tokens.get(message.id))
          .map((extra) => format(JSON.stringify(extra)))
          .join('')
      : text;
  return {
    ...withResult((result, call) => tokens.set(call.message.id, getToken(call)) && result),
    formatEvent: createAppender((json) => `data: ${json}\n\n`),
    formatLine: createAppender((json) => `${json}\n`),
  };
}

export const withSubscription = (build: (meta: Json) => Json[]): Partial<Behavior> =>
  withMessages(({ message }) => build({ [`${META}subscriptionId`]: message.id }), 'subscriptions/listen');

export const withTemplate = (members: Json): Partial<Behavior> => ({
  resourceTemplates: [{ uriTemplate: 'orders://order/{id}', name: 'order', ...members }],
});

let requestCount = 0;
export const buildRequest = (method: string, id: Json = ++requestCount): Json => ({ jsonrpc: '2.0', id, method });
