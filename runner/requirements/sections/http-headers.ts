import { defineRequirements, type RequirementSection } from '../requirement.js';

export const HTTP_HEADERS: RequirementSection = {
  title: 'Request headers of the stateless transport',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic/transports/streamable-http#protocol-version-header', transport: 'http', since: '2026-07-28' },
      {
        'version-header-matches': {
          must: 'A version header that differs from `_meta` gets 400 and -32020.',
          checks: ['server-stateless:sep-2575-http-server-header-mismatch-400', 'probe/http:version-header-match'],
        },
        'unknown-method-status': {
          must: 'An unknown method gets 404.',
          checks: ['probe/http:error-response', 'server-stateless:sep-2575-http-server-method-not-found-404'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports/streamable-http#server-validation', transport: 'http', since: '2026-07-28' },
      {
        'standard-headers-validated': {
          must: 'A standard header that is missing, malformed or unlike the body gets 400 and -32020.',
          checks: [
            'http-header-validation:sep-2243-server-reject-invalid-headers',
            'http-header-validation:sep-2243-server-reject-error-code',
            'probe/http:method-header',
            'probe/http:name-header',
          ],
        },
        'encoded-headers-decoded': {
          must: 'A Base64 header value is decoded before it is compared.',
          checks: [
            'probe/http:encoded-name',
            'probe/calls:param-header-encoding',
            'http-custom-header-server-validation:sep-2243-server-decode-base64',
          ],
        },
        'integer-headers': {
          should: 'An integer parameter is compared with its header as a number.',
          checks: ['probe/calls:param-header-integer'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports/streamable-http#case-sensitivity', transport: 'http', since: '2026-07-28' },
      {
        'header-name-case': {
          must: 'Header names are compared without regard to case.',
          checks: ['http-header-validation:sep-2243-header-name-case-insensitive', 'probe/http:header-syntax'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports/streamable-http#server-behavior-for-custom-headers',
        transport: 'http',
        since: '2026-07-28',
        capability: 'tools',
      },
      {
        'param-headers-validated': {
          must: 'An `Mcp-Param` header that is missing, malformed or unlike its argument gets 400 and -32020.',
          checks: [
            'http-custom-header-server-validation:sep-2243-server-reject-param-mismatch',
            'http-custom-header-server-validation:sep-2243-server-reject-invalid-param-chars',
            'http-custom-header-server-validation:sep-2243-server-validate-param-match',
            'probe/calls:param-header-required',
            'probe/calls:param-header-encoding',
          ],
        },
        'param-headers-optional': {
          must: 'No header is expected for an argument that is null or absent.',
          checks: ['probe/calls:param-header-optional'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/transports/streamable-http#schema-extension', since: '2026-07-28', capability: 'tools' },
      {
        'header-annotations': {
          must: 'An `x-mcp-header` is a unique token on a string, integer or boolean that only `properties` lead to.',
          checks: ['probe/features:header-annotations'],
        },
        'header-annotations-sensitive': {
          should: 'No sensitive parameter has an `x-mcp-header`.',
          specPath: 'server/tools#x-mcp-header',
          checks: ['probe/features:header-secrets'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/transports/streamable-http#earlier-streamable-http-revisions',
        transport: 'http',
        since: '2026-07-28',
      },
      {
        'legacy-traffic': {
          should: 'A server of this revision alone answers GET and DELETE with 405, and ignores session and event ids.',
          checks: ['probe/http:legacy-methods', 'probe/http:legacy-headers'],
        },
        'no-http-sse': {
          should: 'The HTTP+SSE transport of 2024-11-05 is not adopted.',
          unobservable: 'An existing implementation may keep that transport, and the age of one is not visible.',
        },
      },
    ),
  ],
};
