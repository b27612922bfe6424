import { omit } from 'es-toolkit';
import type { Check } from './check.js';
import { REVISIONS } from './revision.js';
import type { RunResult, TargetInfo } from './run-result.js';
import { listEchoedForms, toEchoPattern } from './secret-patterns.js';

export const REDACTED = '[redacted]';

/** A value to redact. One with a `label` is replaced by that label instead of `[redacted]`. */
export type Secret = string | { value: string; label: string };

/** Booleans and protocol constants. They reveal nothing, and redacting them would corrupt every exchange. */
const PUBLIC_VALUE = new RegExp(
  `^(|true|false|[01]|mcp-testbed|application/json|text/event-stream|${REVISIONS.join('|')})$`,
  'i',
);
/** A value that may also be a word or number in a sentence that mcp-testbed writes, such as `server` or `200`. */
const PLAIN_WORD = /^([A-Za-z][a-z]{0,13}|[A-Z]{2,6}|\d{1,3})$/;
/** The parts of a message that may come from a target: quoted strings, URIs, and the text after a colon or HTTP status. */
const QUOTED_TEXT = /"(?:\\.|[^"\\])*"?|:\/\/\S+/gs;
const TRAILING_TEXT = /(?:: (?!expected )|(?<=HTTP \d{3}), (?!got )).*/gs;
const OWN_NOUN_PHRASE =
  /((?<![\w"'=-])(?:the|an?|its|no) (?:client|connection|container|error|event|header|host|image|port|process|proxy|request|response|result|server|session|stream|suite|token|tool)s?(?![\w"'-]))/i;

const SECRET_WORD = /secret|token|passw|passphrase|credential|private|(api|access|account)[_-]?key/i;
/** Only as a suffix: these words also start the names of public settings, such as AUTH_ISSUER and JWT_AUDIENCE. */
const SECRET_SUFFIX = /(^|[_.-])(keys?|pass|pwd|pat|dsn|jwt|bearer|cookie|auth(orization)?([_-]header)?)$/i;

/** Returns whether the name of a variable, flag or property marks its value as a secret. */
export function isSecretName(name: string): boolean {
  return SECRET_WORD.test(name) || SECRET_SUFFIX.test(name);
}

/**
 * Who wrote a text, which decides whether plain words are redacted in it. A secret such as `server` must be redacted
 * where a target echoes it, but in our own sentences redaction would corrupt the text and reveal the value.
 */
type Author = 'target' | 'testbed' | 'both';

/** The author of each report field, and of its nested fields. The default is `testbed`. */
const FIELD_AUTHORS = new Map<string, Author>([
  ['log', 'target'],
  ['response', 'target'],
  ['implementation', 'target'],
  // The offers and definitions of a target.
  ...['tools', 'prompts', 'resources', 'name', 'content'].map((key): [string, Author] => [key, 'target']),
  ['message', 'both'],
  ['summary', 'both'],
  ['error', 'both'],
  ['actual', 'both'],
]);
/** Enumerated values and names that selectors, baselines and snapshots match. They are never redacted. */
const CHECK_IDENTIFIERS = ['target', 'lane', 'side', 'revision', 'scenario', 'id', 'status', 'layer', 'spec'] as const;

interface Matcher {
  pattern: RegExp;
  /** The replacement for each capture group of `pattern`. */
  labels: string[];
}

/** The values that must appear in no output. */
export class Secrets {
  readonly #labelsByForm = new Map<string, string>();
  /** By whether plain words are included. */
  readonly #matchers = new Map<boolean, Matcher>();

  constructor(secrets: Iterable<Secret> = []) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: Secret): void {
    const { value, label } = typeof secret === 'string' ? { value: secret.trim(), label: REDACTED } : secret;
    for (const form of listEchoedForms(value)) if (!PUBLIC_VALUE.test(form)) this.#labelsByForm.set(form, label);
    this.#matchers.clear();
  }

  /** Redacts text that a target wrote. */
  redact(text: string): string {
    return this.#redactText(text, 'target');
  }

  /** Redacts a message of mcp-testbed, which may quote a target. */
  redactMessage(message: string): string {
    return this.#redactText(message, 'both');
  }

  /** Redacts every string in plain data that a target wrote. */
  redactData<Data>(data: Data): Data {
    return this.#redactValue(data, 'target');
  }

  redactCheck(check: Check): Check {
    const redacted = { ...check, ...this.#redactValue(omit(check, CHECK_IDENTIFIERS), 'testbed') };
    if (check.reason) redacted.reason = { ...redacted.reason, code: check.reason.code };
    // The client under test wrote the requests.
    if (check.side === 'client' && check.exchanges) redacted.exchanges = this.redactData(check.exchanges);
    return redacted;
  }

  redactOutcome(outcome: RunResult): RunResult {
    return {
      ...outcome,
      checks: outcome.checks.map((check) => this.redactCheck(check)),
      errors: outcome.errors.map((error) => ({ ...this.#redactValue(error, 'testbed'), target: error.target })),
      notCovered: this.#redactValue(outcome.notCovered, 'testbed'),
      targets: outcome.targets.map((target) => this.redactTarget(target)),
    };
  }

  redactTarget<Target extends Partial<TargetInfo>>(target: Target): Target {
    return { ...target, ...this.#redactValue(omit(target, ['name', 'side', 'digest']), 'testbed') };
  }

  #redactValue<Value>(value: Value, author: Author): Value {
    if (this.#labelsByForm.size === 0) return value;
    if (typeof value === 'string') return this.#redactText(value, author) as Value;
    if (Array.isArray(value)) return value.map((item) => this.#redactValue(item, author)) as Value;
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [
      this.#redactText(key, 'testbed'),
      this.#redactValue(item, author === 'target' ? author : (FIELD_AUTHORS.get(key) ?? author)),
    ]);
    return Object.fromEntries(entries);
  }

  #redactText(text: string, author: Author): string {
    const redacted = this.#replaceMatches(text, author === 'target');
    if (author !== 'both') return redacted;
    return redacted
      .replace(QUOTED_TEXT, (quotation) => this.#replaceMatches(quotation, true))
      .replace(TRAILING_TEXT, (quotation) =>
        // Unquoted text may be a sentence of mcp-testbed too. One of its nouns after an article is not a value.
        quotation
          .split(OWN_NOUN_PHRASE)
          .map((part, index) => this.#replaceMatches(part, index % 2 === 0))
          .join(''),
      );
  }

  #replaceMatches(text: string, includePlainWords: boolean): string {
    const { pattern, labels } = this.#matchers.get(includePlainWords) ?? this.#compileMatcher(includePlainWords);
    return text.replace(pattern, (_, ...groups) => labels[groups.findIndex((group) => group !== undefined)] as string);
  }

  #compileMatcher(includePlainWords: boolean): Matcher {
    // The first entry keeps redaction idempotent. Longer forms are matched before the forms that they contain.
    const entries = [...this.#labelsByForm]
      .filter(([form]) => includePlainWords || !PLAIN_WORD.test(form))
      .sort(([a], [b]) => b.length - a.length);
    const sources = [String.raw`\[redacted\]`, ...entries.map(([form]) => toEchoPattern(form))];
    const matcher = {
      pattern: new RegExp(sources.map((source) => `(${source})`).join('|'), 'g'),
      labels: [REDACTED, ...entries.map(([, label]) => label)],
    };
    this.#matchers.set(includePlainWords, matcher);
    return matcher;
  }
}
