import type { Check, Exchange, HttpMessage } from '../model/check.js';
import type { RunError } from '../model/run-result.js';
import { toPrintable, truncateText } from '../util/text.js';

/** One labeled field of a failure. */
export interface Detail {
  label: 'Layer' | 'Exchange' | 'Log' | 'Fix' | 'Spec' | 'Rerun';
  /** Printable, and possibly several lines. */
  text: string;
}

/** Headers that HTTP libraries add by default. A brief exchange omits them. */
const DEFAULT_HEADER =
  /^(accept-language|cache-control|connection|content-length|date|etag|keep-alive|sec-fetch-mode|transfer-encoding|user-agent|x-powered-by)$/i;
/** SSE lines that carry no data. */
const SSE_FRAMING = /^(?:(?:id|retry):.*|event: ?message|data: ?|)\r?\n/gm;

function formatHttpMessage(startLine: string, { headers, body }: HttpMessage, isBrief: boolean): string[] {
  const headerLines = Object.entries(headers)
    .filter(([name]) => !(isBrief && DEFAULT_HEADER.test(name)))
    .map(([name, value]) => truncateText(`${name}: ${value}`, isBrief ? 200 : undefined));
  const content = isBrief
    ? truncateText(body.replace(SSE_FRAMING, '').trim() || body.trim(), 300)
    : truncateText(body.trim());
  const bodyLines = content ? [...(isBrief ? [] : ['']), content] : [];
  return [startLine, ...headerLines, ...bodyLines].flatMap((text) => text.split(/\r?\n/));
}

function formatExchange({ request, response, error }: Exchange, isBrief: boolean): string {
  const responseLines = response ? formatHttpMessage(`HTTP ${response.status}`, response, isBrief) : [];
  if (error || !response) responseLines.push(`(${error ?? 'no response'})`);
  return [
    ...formatHttpMessage(`${request.method} ${request.path}`, request, isBrief).map((line) => `> ${line}`),
    ...responseLines.map((line) => `< ${line}`),
  ].join('\n');
}

/** Lists the details in the order that every format uses. `isBrief` truncates exchanges for a terminal. */
export function listDetails(subject: Partial<Check> | RunError, { isBrief = false } = {}): Detail[] {
  const { layer, lane, exchanges = [], log, fix, spec, rerun }: Partial<Check> = subject;
  const details: [Detail['label'], string | undefined][] = [
    ['Layer', layer === 'proxy' && lane === 'proxy' ? 'proxy (the direct lane does not show this)' : layer],
    ...exchanges.map((exchange): [Detail['label'], string] => ['Exchange', formatExchange(exchange, isBrief)]),
    ['Log', log?.trimEnd()],
    ['Fix', fix],
    ['Spec', spec],
    ['Rerun', rerun],
  ];
  return details.flatMap(([label, text]) => (text ? [{ label, text: toPrintable(text) }] : []));
}

export function formatMessage({ message }: { message: string }): string {
  return toPrintable(truncateText(message.trim()));
}

export function formatErrorTitle({ target }: RunError): string {
  return target ? `Run error (${target})` : 'Run error';
}

export function formatPlainText(subject: Check | RunError): string {
  const cause = 'cause' in subject ? subject.cause : undefined;
  return [
    formatMessage(subject),
    ...(cause ? [toPrintable(`Cause: ${cause.summary}${cause.fix ? `\nFix for the cause: ${cause.fix}` : ''}`)] : []),
    ...listDetails(subject).map(({ label, text }) => `${label}:${text.includes('\n') ? '\n' : ' '}${text}`),
  ].join('\n');
}
