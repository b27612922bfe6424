import { defineRequirements, type RequirementSection } from '../requirement.js';

export const JSON_RPC: RequirementSection = {
  title: 'JSON-RPC 2.0',
  requirements: [
    ...defineRequirements(
      { specPath: 'https://www.jsonrpc.org/specification#response_object' },
      {
        'version-member': {
          must: 'Every message has the member `jsonrpc` with the value "2.0".',
          checks: ['probe/traffic:envelope'],
        },
        'request-answered': {
          must: 'Every request gets exactly one response, also when requests overlap.',
          checks: ['probe/traffic:single-response', 'probe/json-rpc:concurrent-requests'],
        },
        'result-or-error': {
          must: 'A response has `result` or `error`, and never both.',
          checks: ['probe/traffic:envelope'],
        },
        'unreadable-id': {
          must: 'An error for a request whose id cannot be read has a null id, or none.',
          checks: ['probe/json-rpc:parse-error'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'https://www.jsonrpc.org/specification#error_object' },
      {
        'error-object': {
          must: 'An error is an object with an integer `code` and a string `message`.',
          checks: ['probe/traffic:envelope'],
        },
        'error-message-short': {
          should: 'An error message is one short sentence.',
          unobservable: 'Brevity has no threshold.',
        },
        'parse-error': {
          must: 'Text that is not JSON is rejected, with -32700 if an error is sent.',
          checks: ['probe/json-rpc:parse-error'],
        },
        'invalid-request': {
          must: 'JSON that is not a request object is rejected, with -32600 if an error is sent.',
          checks: ['probe/json-rpc:invalid-request', 'probe/json-rpc:invalid-id'],
        },
        'method-not-found': {
          must: 'An unknown method gets -32601.',
          checks: ['probe/json-rpc:unknown-method', 'server-stateless:sep-2575-http-server-method-not-found-404'],
        },
        'invalid-params': {
          must: 'Parameters that the method does not accept get an error.',
          checks: ['probe/json-rpc:invalid-params'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'https://www.jsonrpc.org/specification#request_object' },
      {
        'params-structured': {
          must: '`params` in a server message is a structured value.',
          checks: ['probe/traffic:envelope'],
        },
        'params-optional': {
          must: 'A request may omit `params` when the method requires none.',
          until: '2025-11-25',
          checks: ['probe/json-rpc:optional-params'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'https://www.jsonrpc.org/specification#batch', until: '2025-03-26' },
      {
        'batch-received': {
          must: 'A batch is accepted, and each request in it gets a response.',
          checks: ['probe/json-rpc:batch'],
        },
        'batch-of-notifications': {
          must: 'A batch of notifications gets no response, not even an empty array.',
          checks: ['probe/json-rpc:batch'],
        },
      },
    ),
  ],
};
