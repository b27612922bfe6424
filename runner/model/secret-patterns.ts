import { escapeRegExp } from 'es-toolkit';

/** A shorter part of a secret is too likely to occur by chance to be redacted by itself. */
const MIN_PART_LENGTH = 8;
const HTML_ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
const JSON_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't' };

/** Returns the decoded Basic credentials and their key. With a short password such as `api`, the user is the key. */
function listBasicParts(encoded: string): string[] {
  const decoded = Buffer.from(encoded, 'base64').toString();
  const [, user, password] = /^([^:]*):(.*)$/.exec(decoded) ?? [];
  if (user === undefined || password === undefined) return [];
  return [decoded, password.length < MIN_PART_LENGTH ? user : password];
}

/** Returns `value`, the parts that a server may extract from it, and the base64 encodings of each. */
export function listEchoedForms(value: string): string[] {
  const [, scheme = '', credential = ''] = /^([\w-]+)[ \t]+(\S+)$/.exec(value) ?? [];
  // Cookie values, and the parameters of an authentication scheme.
  const parameters = [...value.matchAll(/(?:^|[\s;,])[\w.-]+="?([^\s;,"]+)/g)].map(([, text = '']) => text);
  const parts = [credential, ...(/^basic$/i.test(scheme) ? listBasicParts(credential) : []), ...parameters];
  const isLong = (text: string): boolean => text.length >= MIN_PART_LENGTH;
  const forms = [
    value,
    ...(/^(bearer|basic|dpop|token)$/i.test(scheme) ? [credential] : []),
    ...[...parts, ...value.split(/\r?\n/)].filter(isLong),
  ];
  const encodeBase64 = (text: string): string[] =>
    (['base64', 'base64url'] as const).map((encoding) => Buffer.from(text).toString(encoding).replace(/=+$/, ''));
  return [...forms, ...forms.filter(isLong).flatMap(encodeBase64)];
}

function toHexPattern(code: number, width: number): string {
  return code
    .toString(16)
    .padStart(width, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}

/** Matches `character` as itself and in percent, JSON and HTML encoding. Percent and JSON may be applied twice. */
function toCharacterPattern(character: string): string {
  if (/[A-Za-z\d]/.test(character)) return character;
  const code = character.codePointAt(0) as number;
  const backslashes = String.raw`\\{1,3}`;
  const alternatives = [
    [...Buffer.from(character)].map((byte) => `%(?:25)?${toHexPattern(byte, 2)}`).join(''),
    character
      .split('')
      .map((unit) => `${backslashes}u${toHexPattern(unit.charCodeAt(0), 4)}`)
      .join(''),
    `&(?:#0*${code}|#x0*${toHexPattern(code, 1)}${character in HTML_ENTITIES ? `|${HTML_ENTITIES[character]}` : ''});`,
    backslashes + (JSON_ESCAPES[character] ?? escapeRegExp(character)),
    character === ' ' ? '[ +]' : escapeRegExp(character),
  ];
  return `(?:${alternatives.join('|')})`;
}

/** Returns the source of a regular expression that matches `text` in any combination of encodings. */
export function toEchoPattern(text: string): string {
  const pattern = [...text].map(toCharacterPattern).join('');
  // A short word or number also occurs inside other words, so it matches only as a whole word. An escape sequence
  // (percent, JSON or ANSI) is a word boundary too.
  const isAmbiguous = /^(.{1,4}|[a-z]{1,7}|\d{1,7})$/is.test(text);
  const wordStart = String.raw`(?:(?<![\w.-])|(?<=%[\dA-Fa-f]{2}|\\[nrt]|\[[\d;]{0,12}m))`;
  return isAmbiguous ? String.raw`(?=${pattern})${wordStart}${pattern}(?![\w-]|\.\w)` : pattern;
}
