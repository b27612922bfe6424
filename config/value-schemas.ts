import * as z from 'zod';
import { isLoopback } from '../runner/util/hostnames.js';

// Validators for option values. Each message continues the option's name, as in "--port must be ...".

/** Timers overflow at about 24 days. */
const MAX_SECONDS = 86_400;

export const anyString = z.string('must be a string');
export const string = anyString.regex(/\S/, 'must not be empty');
export const boolean = z.boolean('must be true or false');

export const listOf = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item, 'must be a list');

export const oneOf = <const Values extends readonly [string, ...string[]]>(values: Values) =>
  z.enum(values, `must be one of ${values.join(', ')}`);

export function integerUpTo(max: number): z.ZodNumber {
  const message = `must be an integer from 1 to ${max}`;
  return z.int(message).min(1, message).max(max, message);
}

export function createMapSchema<Value extends z.ZodType>(
  keyPattern: RegExp,
  keyKind: string,
  value: Value,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string().regex(keyPattern), value, {
    error: ({ code }) => (code === 'invalid_key' ? `is not a valid ${keyKind}` : 'must be a map of names to values'),
  });
}

const SECONDS_MESSAGE = `must be a number of seconds, above 0 and at most ${MAX_SECONDS}`;
export const seconds = z.number(SECONDS_MESSAGE).positive(SECONDS_MESSAGE).max(MAX_SECONDS, SECONDS_MESSAGE);
export const port = integerUpTo(65_535);
export const url = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });
export const secureUrl = url.refine(
  (value) => !URL.canParse(value) || /^https:/i.test(value) || isLoopback(new URL(value).hostname),
  'must be an https:// URL, or an http:// URL on loopback',
);
export const uri = string.refine(
  (value) => URL.canParse(value) && !value.includes('#'),
  'must be an absolute URI with no fragment',
);
export const scope = string.regex(/^[ !#-[\]-~]+$/, 'must be printable ASCII, with no quote or backslash');
export const variableName = string.regex(/^[A-Z_][A-Z\d_]*$/, 'must be the name of a variable, in upper case');
/** The issuer sets the excluded claims itself, because the flawed tokens differ in them. */
export const claims = createMapSchema(
  /^(?!(iss|exp|iat|nbf|jti|scope)$)[^=\s]+$/,
  'claim name: the issuer sets iss, exp, iat, nbf, jti and scope',
  z.union([anyString, listOf(anyString)], 'must be a string or a list of strings'),
);
export const origin = url.transform((value) => new URL(value).origin);
export const host = string.regex(
  /^([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?$/,
  'must be a host name, with no scheme or path',
);
export const image = string.regex(/^\w[\w.:/@-]*$/, 'must be the name of an image');
export const volume = string.regex(/^[^:]+:\/[^:]*(:[\w,]+)?$/, 'must be SOURCE:/TARGET[:ro]');
export const environment = createMapSchema(/^[^=\s]+$/, 'variable name', anyString);
export const headers = createMapSchema(
  /^[\w!#$%&'*+.^`|~-]+$/,
  'header name',
  string.regex(/^[\t\x20-\x7e]*$/, 'must be one line of printable ASCII'),
);
export const shard = string
  .regex(/^\d+\/\d+$/, 'must be I/N, such as 1/4')
  .transform((value) => {
    const [index = 0, count = 0] = value.split('/').map(Number);
    return { index, count };
  })
  .refine(({ index, count }) => index >= 1 && index <= count && count <= 1000, 'must satisfy 1 <= I <= N <= 1000');
