const URI_CHARACTERS = /^[a-z][a-z\d+.-]*:[\w.~:/?#[\]@!$&'()*+,;=%-]*$/i;
const INVALID_ESCAPE = /%(?![\da-f]{2})/i;
const TEMPLATE_VARIABLE = /^[\w%][\w%.]*(:[1-9]\d{0,3}|\*)?$/;

function isUriTemplate(text: string): boolean {
  const literals = text.replace(/\{[+#./;?&]?([^{}]*)\}/g, (expression, variables: string) =>
    variables.split(',').every((variable) => TEMPLATE_VARIABLE.test(variable)) ? '' : expression,
  );
  return !/[\p{Cc} "<>\\^`{|}]/u.test(literals) && !INVALID_ESCAPE.test(literals);
}

function isBase64(text: string): boolean {
  const unwrapped = text.replace(/[\r\n]/g, '');
  return unwrapped.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(unwrapped);
}

/** The string formats of the protocol schemas. Each takes linear time, because a value may have many megabytes. */
export const FORMATS: Record<string, (text: string) => boolean> = {
  uri: (text) => URI_CHARACTERS.test(text) && !INVALID_ESCAPE.test(text),
  'uri-template': isUriTemplate,
  byte: isBase64,
  'media-type': (text) => /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+\s*(;|$)/.test(text),
};

export const FORMAT_NAMES: Record<string, string> = {
  uri: 'an absolute URI (RFC 3986)',
  'uri-template': 'a URI template (RFC 6570)',
  byte: 'padded Base64',
  'media-type': 'a MIME type',
};
