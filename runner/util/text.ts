/** The default maxLength of truncateText and toSingleLine. */
const DEFAULT_MAX_LENGTH = 4096;

/** Control characters, bidirectional marks, lone surrogates, and code points that are invisible or invalid in XML. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060\ufeff\ufffe\uffff]/gu;

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Replaces each unprintable character with an escape such as `\u001b`. */
export function toPrintable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, escapeCharacter);
}

/** Serializes `value` as JSON that is inert in a terminal, a CI log and a script element. */
export function toSafeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent)
    .replace(UNPRINTABLE, escapeCharacter)
    .replace(/<(?=[!/]|script)|#(?=#\w{0,12}\[)/gi, escapeCharacter);
}

/** Escapes CI workflow commands: `::name::` at the start of a line, and `##[name]` anywhere. */
export function escapeWorkflowCommands(output: string): string {
  return output.replace(/^([^\S\n]*)::/gm, '$1\\::').replace(/##(\w{0,12})\[/g, '##$1\\[');
}

export function truncateText(text: string, maxLength: number = DEFAULT_MAX_LENGTH): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

/** Collapses whitespace, escapes unprintable characters, and truncates to `maxLength`. */
export function toSingleLine(text: string, maxLength?: number): string {
  return truncateText(toPrintable(truncateText(text.trim().replace(/[ \t\r\n]+/g, ' '), maxLength)), maxLength);
}

/** Returns the first `maxCount` lines, followed by a line that counts the omitted ones. */
export function truncateLines(lines: string[], maxCount: number): string[] {
  return lines.length > maxCount + 1 ? [...lines.slice(0, maxCount), `… and ${lines.length - maxCount} more`] : lines;
}

/** Joins the first `maxCount` items with commas, as in "a, b and 3 more". */
export function formatList(items: string[], maxCount: number): string {
  return truncateLines(items, maxCount)
    .join(', ')
    .replace(/, …(?= and \d+ more$)/, '');
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Tests whether `text` is an HTTP URL that needs no escaping in a link. */
export function isSafeUrl(text: string): boolean {
  return /^https?:\/\/[\w.~:/?#@!$&'*+,;=%-]+$/.test(text);
}
