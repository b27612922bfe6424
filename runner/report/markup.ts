import escapeHtml from 'escape-html';
import { toPrintable } from '../util/text.js';

/** HTML or XML that needs no further escaping. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | Content[];

function toSource(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(toSource).join('');
  return content === false || content === undefined ? '' : escapeHtml(toPrintable(String(content)));
}

/** A template tag for HTML and XML that escapes every value except `Markup`. */
export function markup(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(toSource)));
}
