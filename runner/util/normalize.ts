/** Applied after normalization, so that the length of a port number cannot change where a value is truncated. */
const MAX_OUTPUT_LENGTH = 500;
const MAX_INPUT_LENGTH = 8 * MAX_OUTPUT_LENGTH;
const TRUNCATION = new RegExp(`^(.{${MAX_OUTPUT_LENGTH}}).+`, 'su');

const PORT = String.raw`(?::\d{1,5}\b)?`;
const UNITS = 'ms|s|secs?|seconds?|milliseconds?|minutes?';

/** No pattern may match a revision, an HTTP status or a JSON-RPC error code: they distinguish failures. */
const REPLACEMENTS: [RegExp, string][] = [
  [/\b(?:https?|wss?):\/\/[^\s/"'`<>),]+/gi, '<origin>'],
  [/\bhttps?%3A%2F%2F(?:(?!%2F)[\w.%-])+/gi, '<origin>'],
  [/\b\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d[:-]\d\d(?:[.,-]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g, '<time>'],
  [/\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT/g, '<time>'],
  [/\b\d\d:\d\d:\d\d(?:\.\d+)?\b/g, '<time>'],
  [/(?<![\da-f])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '<id>'],
  [
    new RegExp(
      String.raw`(?:::ffff:)?\b\d{1,3}(?:\.\d{1,3}){3}\b${PORT}|\[[\da-f]*:[\da-f:.]+\]${PORT}|(?<![\w:])::1\b${PORT}`,
      'gi',
    ),
    '<host>',
  ],
  [
    new RegExp(String.raw`(?<![\w.-])(?:localhost(?![\w-]|\.\w)${PORT}|[a-z][\w.-]*:\d{2,5}\b(?![.-]\d))`, 'gi'),
    '<host>',
  ],
  // A look-alike name, such as 127.0.0.1.attacker.example:3000.
  [/(<host>[\w.-]+):\d{1,5}\b/g, '$1'],
  [/\b(port|pid) \d+/gi, '$1 <n>'],
  [new RegExp(String.raw`(?<![\w.])\d+(?:\.\d+)? ?(?:${UNITS})\b`, 'g'), '<duration>'],
  [/(?:\/private)?\/(?:tmp|var\/folders)\/[^\s"'`:]+/g, '<path>'],
  [/(\b(?:id|ID|\w+Id|\w+[_-]id)\\?["']?(?:[:=] ?| )\\?["']?)(?=[\w-]*\d)[\w-]+/g, '$1<id>'],
  [/\b(task|session|request|req|trace)[-_][a-z]*\d[\w-]*/gi, '$1-<id>'],
];

/** Tests for a generated id: a long number, a hex string, or alternating letters and digits. */
function isGeneratedId(token: string): boolean {
  if (/^\d+$/.test(token)) return token.length >= 9;
  if (/^[\da-f]+$/i.test(token)) return token.length >= 12 || (token.length >= 8 && /\d/.test(token));
  return token.length >= 16 && (token.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 3;
}

/** Tests for base64, which has far more transitions between character classes than an identifier. */
function isBase64(token: string): boolean {
  const transitionCount = token.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])|[A-Z](?=[A-Z][a-z])/g)?.length ?? 0;
  return token.length >= 20 && transitionCount >= token.length / 4;
}

/** Replaces the hosts, ports, times and ids in `value` with placeholders. `hosts` are additional host names. */
export function normalizeValue(value: string, hosts: string[] = []): string {
  const replaced = REPLACEMENTS.reduce(
    (text, [pattern, placeholder]) => text.replace(pattern, placeholder),
    value.slice(0, MAX_INPUT_LENGTH),
  );
  return hosts
    .reduce((text, host) => text.replaceAll(host, '<host>'), replaced)
    .replace(/[\w-]+/g, (token) =>
      isBase64(token) ? '<id>' : token.replace(/[a-z\d]+/gi, (part) => (isGeneratedId(part) ? '<id>' : part)),
    )
    .replace(/[\s\p{Cc}\p{Cf}\p{Cs}]+/gu, ' ')
    .trim()
    .replace(TRUNCATION, '$1…');
}
