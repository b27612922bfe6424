import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const TRANSPORTS: RequirementSection = {
  title: 'Transports',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic/transports', statelessSpecPath: 'basic/transports#messages' },
      {
        'utf-8': {
          must: 'Messages are UTF-8.',
          checks: ['probe/traffic:encoding', 'probe/json-rpc:utf-8', 'probe/json-rpc:split-message'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports#stdio', statelessSpecPath: 'basic/transports/stdio', transport: 'stdio' },
      {
        'stdio-lines': {
          must: 'Each message is one line.',
          checks: ['probe/stdio:clean-stdout', 'probe/json-rpc:joined-messages'],
        },
        'stdio-only-messages': {
          must: 'Nothing but MCP messages is written to stdout.',
          checks: ['probe/stdio:clean-stdout'],
        },
        'stdio-exit': {
          should: 'The process exits promptly when stdin closes.',
          since: '2026-07-28',
          checks: ['probe/stdio:exits-on-eof'],
        },
        'stdio-credentials': {
          should: 'Credentials come from the environment, not from the authorization flow.',
          specPath: 'basic#auth',
          statelessSpecPath: 'basic#auth',
          unobservable: REASONS.internal,
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports#security-warning',
        statelessSpecPath: 'basic/transports/streamable-http#security-%26-endpoint',
        transport: 'http',
      },
      {
        'origin-validated': {
          must: '`Origin` is validated on every connection.',
          checks: [
            'probe/origin:foreign-origin-post',
            'probe/origin:foreign-origin-session',
            'probe/origin:foreign-origin-get',
            'probe/origin:foreign-origin-delete',
            'probe/origin:null-origin',
            'probe/origin:lookalike-origin',
          ],
        },
        'origin-status': {
          must: 'An invalid `Origin` gets 403.',
          since: '2025-11-25',
          checks: ['probe/origin:refusal-status'],
        },
        'local-bind': {
          should: 'A local server binds only to loopback.',
          unobservable:
            'Whether a server is meant to be local is not visible, and one in a container must bind to its network.',
        },
        authentication: {
          should: 'Connections are authenticated.',
          unchecked: 'Needs a statement that no gateway outside the tested deployment authenticates.',
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports#sending-messages-to-the-server',
        statelessSpecPath: 'basic/transports/streamable-http#sending-messages',
        transport: 'http',
      },
      {
        'single-endpoint': { must: 'One path serves the protocol.', checks: ['probe/revisions:handshake'] },
        'notification-status': {
          must: 'An accepted notification gets 202 and no body, and a rejected one an error status.',
          checks: ['probe/http:notification-accepted'],
        },
        'response-status': {
          must: 'An accepted client response gets 202 and no body, and a rejected one an error status.',
          until: '2025-11-25',
          checks: ['probe/http:response-accepted', 'probe/traffic:http-response'],
        },
        'request-content-type': {
          must: 'A request is answered with one JSON object or with an event stream, labeled as such.',
          checks: [
            'probe/http:content-type',
            'probe/traffic:http-response',
            'probe/traffic:encoding',
            'probe/traffic:event-complete',
          ],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports#sending-messages-to-the-server',
        statelessSpecPath: 'basic/transports/streamable-http#receiving-messages',
        transport: 'http',
      },
      {
        'stream-has-response': {
          should: 'The stream of a request delivers its response.',
          checks: ['probe/http:early-close', 'probe/http:stream-ends'],
        },
        'stream-ends': {
          should: 'The stream ends after the response.',
          checks: ['probe/http:stream-ends', 'probe/calls:tool-stream-ends', 'probe/traffic:stream-after-response'],
        },
        'stream-related-messages': {
          should: 'Other messages on the stream of a request relate to that request.',
          mustSince: '2026-07-28',
          checks: ['probe/traffic:stream-messages'],
        },
        'priming-event': {
          should: 'A stream starts with an event that has an id and no data.',
          since: '2025-11-25',
          until: '2025-11-25',
          checks: ['probe/http:priming-event', 'probe/calls:tool-priming-event'],
        },
        'retry-before-close': {
          should: 'A `retry` field precedes the closing of a connection whose stream continues.',
          since: '2025-11-25',
          until: '2025-11-25',
          checks: ['probe/http:early-close', 'probe/calls:tool-early-close'],
        },
        'disconnect-not-cancel': {
          should: 'A disconnection does not cancel the request.',
          until: '2025-11-25',
          unchecked: 'Needs a slow allowed tool, and a server that is known to replay responses, which is optional.',
        },
        'accel-buffering': {
          should: 'An event stream has the header `X-Accel-Buffering: no`.',
          since: '2026-07-28',
          checks: ['probe/http:accel-buffering', 'probe/calls:tool-accel-buffering'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports#listening-for-messages-from-the-server', transport: 'http', until: '2025-11-25' },
      {
        'get-stream-or-405': {
          must: 'GET is answered with an event stream or with 405.',
          checks: ['probe/http:get-stream'],
        },
        'get-no-responses': {
          must: 'The GET stream carries no response, unless it resumes another stream.',
          checks: ['probe/traffic:stream-messages'],
        },
        'get-unrelated-messages': {
          should: 'Messages on the GET stream are unrelated to running requests.',
          checks: ['probe/traffic:stream-messages'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports#multiple-connections', transport: 'http', until: '2025-11-25' },
      {
        'no-broadcast': {
          must: 'A request or a response is sent on one stream only.',
          checks: ['probe/traffic:stream-messages', 'probe/traffic:request-id'],
        },
        'no-broadcast-notifications': {
          must: 'A notification is sent on one stream only.',
          checks: ['probe/calls:no-broadcast', 'probe/traffic:stream-messages'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports#resumability-and-redelivery', transport: 'http', until: '2025-11-25' },
      {
        'event-id-unique': {
          must: 'An event id is unique among the streams of a session.',
          checks: ['probe/traffic:event-id'],
        },
        'event-id-names-stream': {
          should: 'An event id identifies its stream.',
          since: '2025-11-25',
          unobservable: 'The id is opaque.',
        },
        'replay-own-stream': {
          must: 'Resumption replays no message of another stream.',
          checks: ['probe/http:resumption', 'probe/calls:tool-resumption'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports#session-management',
        transport: 'http',
        until: '2025-11-25',
        condition: 'sessions',
      },
      {
        'session-id-characters': {
          must: 'A session id has only visible ASCII characters.',
          checks: ['probe/sessions:id-characters', 'server-initialize:server-session-id-visible-ascii'],
        },
        'session-id-secure': {
          should: 'A session id is unique and unpredictable.',
          checks: ['probe/sessions:id-unique'],
        },
        'session-id-missing': {
          should: 'A request without a required session id gets 400.',
          checks: ['probe/sessions:missing-id'],
        },
        'session-ended': {
          must: 'A request in a session that has ended gets 404.',
          checks: [
            'server-session-lifecycle:server-session-terminated-returns-404',
            'probe/sessions:unknown-id',
            'probe/sessions:terminated',
          ],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports#protocol-version-header',
        statelessSpecPath: 'basic/transports/streamable-http#protocol-version-header',
        transport: 'http',
        since: '2025-06-18',
      },
      {
        'version-header-invalid': {
          must: 'An invalid or unsupported `MCP-Protocol-Version` gets 400.',
          checks: ['probe/revisions:version-header', 'server-stateless:sep-2575-http-server-unsupported-version-400'],
        },
        'version-header-absent': {
          should: 'Without that header, the negotiated version applies, or else 2025-03-26.',
          until: '2025-11-25',
          checks: ['probe/http:version-header-optional'],
        },
      },
    ),
  ],
};
