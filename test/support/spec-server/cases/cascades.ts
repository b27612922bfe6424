import { STATELESS_REVISION } from '../defaults.js';
import type { Case } from '../types.js';
import { rewriteReply, rewriteResponse } from './builders.js';

const withStringCodes = rewriteResponse(({ error }) => error && { error: { ...error, code: String(error.code) } });

/** Faults that fail many checks. `expected` has the leading failures, and every other finding must name one. */
export const CASCADE_CASES: Case[] = [
  { name: 'sends each error code as a string', behavior: withStringCodes, expected: { 'traffic:envelope': 'fail' } },
  {
    name: 'sends each error code as a string on stdio',
    transport: 'stdio',
    behavior: withStringCodes,
    expected: { 'traffic:envelope': 'fail' },
  },
  {
    name: 'sends each error code as a string, and has a field in its ping result',
    behavior: { ...withStringCodes, methods: { ping: () => ({ status: 'ok' }) } },
    expected: { 'traffic:envelope': 'fail', 'lifecycle:ping': 'fail' },
  },
  {
    name: 'omits the blank line after an error',
    behavior: { formatEvent: (text, message) => (message?.error ? text.trimEnd() : text) },
    options: { skip: ['probe/streaming'] },
    revision: '2025-06-18',
    expected: { 'traffic:event-complete': 'fail' },
  },
  {
    name: 'responds to every tools/call with 500',
    behavior: rewriteReply((_, { message }) => message?.method === 'tools/call' && { status: 500, body: 'Error' }),
    options: { access: { allowTools: ['get_order'] } },
    expected: { 'calls:tool-succeeds': 'fail' },
  },
  {
    name: 'validates no Origin',
    behavior: { onHttp: ({ headers }, next) => next({ headers: { ...headers, origin: undefined } }) },
    expected: { 'origin:foreign-origin-post': 'fail' },
  },
  {
    name: 'requests roots during each list request at 2026-07-28',
    revision: STATELESS_REVISION,
    behavior: {
      onMessage({ message, send }, next) {
        if (/^(tools|prompts)\/list$/.test(message?.method)) send({ jsonrpc: '2.0', id: 's', method: 'roots/list' });
        return next();
      },
    },
    options: { only: ['probe/traffic', 'tools-list', 'prompts-list', 'caching'] },
    expected: { 'traffic:stream-messages': 'fail' },
  },
];
