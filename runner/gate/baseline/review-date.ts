import { isValid } from 'date-fns/isValid';
import { lightFormat } from 'date-fns/lightFormat';
import { parse } from 'date-fns/parse';
import { uniq } from 'es-toolkit';

const FORMATS = ['yyyy M d', 'd M yyyy', 'M d yyyy', 'yyyy MMMM d', 'd MMMM yyyy', 'MMMM d yyyy'];

/** Parses a date in any common notation into YYYY-MM-DD. An ambiguous order of day and month is an error. */
export function parseReviewDate(text: string): { date: string } | { error: string } {
  const tokens = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[t ]\d\d?:\d\d.*$/, '')
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b/g, '')
    .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')
    .match(/\d+|\p{L}+/gu);
  const dates = FORMATS.map((format) => parse(tokens?.join(' ') ?? '', format, 0))
    .filter((date) => isValid(date) && date.getFullYear() >= 1970)
    .map((date) => lightFormat(date, 'yyyy-MM-dd'));
  const [date, alternative] = uniq(dates);
  if (alternative) return { error: `is ambiguous: ${date} or ${alternative}` };
  return date ? { date } : { error: 'is not a valid date with a day, a month and a four-digit year' };
}
