import { isAlias, isMap, isScalar, isSeq, type Node } from 'yaml';
import { compilePattern, type Pattern } from '../../engine/pattern.js';
import { parseYaml } from '../../io/yaml-file.js';
import type { ScenarioKey, Side } from '../../model/check.js';
import { TestbedError } from '../../model/errors.js';
import { formatSuggestion } from '../../util/suggestions.js';
import { truncateLines } from '../../util/text.js';
import { type Metadata, parseMetadata } from './metadata.js';

export const SIDES = ['server', 'client'] as const;
const MAX_ERROR_COUNT = 20;

/** Adjacent comment lines. They apply to the entries below them, up to the next comment or key. */
interface Comment {
  firstLine: number;
  lastLine: number;
  fields: Metadata;
}

/** Restricts all entries of one file. */
export interface FileScope {
  /** Set for a file of a baseline directory. */
  revision?: string;
  /** The targets that use the file. Default: all. */
  targets?: string[];
}

export interface ScopedPattern extends FileScope {
  pattern: Pattern;
  side: Side;
}

export interface Entry extends ScopedPattern {
  file: string;
  /** 1-based. */
  line: number;
  lastLine: number;
  metadata: Metadata;
  comment?: Comment;
}

export interface BaselineFile {
  file: string;
  scope: FileScope;
  text: string;
  entries: Entry[];
  /** The line number of each side's key. */
  keyLines: Partial<Record<Side, number>>;
  /** Keys other than `server` and `client`, which the official suite also ignores. */
  ignoredKeys: string[];
}

type ErrorHandler = (line: number, message: string) => void;

export const isFlaky = (entry: Entry): boolean => entry.metadata.flaky === 'true';

export const formatEntry = ({ file, line, pattern }: Entry): string => `${file}:${line}: ${pattern.text}`;

export function isInScope({ side, revision, targets }: ScopedPattern, key: ScenarioKey): boolean {
  return key.side === side && key.revision === (revision ?? key.revision) && (targets?.includes(key.target) ?? true);
}

export function throwIfAny(messages: string[]): void {
  if (messages.length > 0) throw new TestbedError(truncateLines(messages, MAX_ERROR_COUNT).join('\n'));
}

/** Returns the error message for a list item that is not a valid entry. */
function describeInvalidItem(item: unknown): string {
  if (isAlias(item)) return 'An entry must be a string, not a YAML alias.';
  if (!isMap(item)) return 'An entry must be a single-line string: scenario or scenario:check-id.';
  const pairs = new Map(item.items.map(({ key, value }) => [String(key).trim(), isScalar(value) ? String(value) : '']));
  const [key = '', value = ''] = [...pairs][0] ?? [];
  const scenario = pairs.get('scenario') ?? pairs.get('name');
  if (scenario) {
    const id = pairs.get('check') ?? pairs.get('checkId') ?? pairs.get('id');
    const entry = id ? `${scenario}:${id}` : scenario;
    return `An entry must be a string, not a map. Write "- ${entry}", and put owner, reason and review-by in a comment above it.`;
  }
  return `YAML parses a colon before a space or a line break as a map. Write "- ${value ? `${key}:${value}` : key}".`;
}

/** Maps each line number from `keyLine` to `lastLine` to the comment that applies to it. */
function parseComments(
  lines: string[],
  keyLine: number,
  lastLine: number,
  onError: ErrorHandler,
): Map<number, Comment> {
  const commentsByLine = new Map<number, Comment>();
  let comment: Comment | undefined;
  for (let line = keyLine; line <= lastLine; line++) {
    const text = (line === keyLine ? /^[^#[]*#(.*)/s : /^\s*#(.*)/s).exec(lines[line - 1] ?? '')?.[1];
    if (text === undefined) {
      if (comment) commentsByLine.set(line, comment);
      continue;
    }
    const fields = parseMetadata(text, (message) => onError(line, message));
    // A repeated field, or a commented-out entry, starts a new comment.
    const previous = comment?.lastLine === line - 1 && !/^\s*- \S+\s*$/.test(text) ? comment : undefined;
    if (!previous || Object.keys(fields).some((field) => field in previous.fields)) {
      comment = { firstLine: line, lastLine: line, fields };
      continue;
    }
    const continuesReason = previous.fields.reason === '' && Object.keys(fields).length === 0;
    previous.lastLine = line;
    Object.assign(previous.fields, continuesReason ? { reason: text.trim() } : fields);
  }
  return commentsByLine;
}

const isEmptyNode = (node: unknown): boolean => !node || (isScalar(node) && /^(~|null|)$/.test(String(node)));

/** Parses the official suite's expected-failures format, extended with globs and metadata comments. */
export function parseBaseline(text: string, file: string, scope: FileScope = {}): BaselineFile {
  const { document, getLine } = parseYaml(text, file);
  const lines = text.split('\n');
  const baseline: BaselineFile = { file, scope, text, entries: [], keyLines: {}, ignoredKeys: [] };
  const errors: string[] = [];
  const addError: ErrorHandler = (line, message) => errors.push(`${file}:${line}: ${message}`);

  const root = document.contents;
  if (!isMap(root) && !isEmptyNode(root)) addError(getLine(root), 'Expected a map with the keys server and client.');
  for (const { key, value: list } of isMap(root) ? root.items : []) {
    const [name, keyLine] = [String(key).trim(), getLine(key)];
    const side = SIDES.find((candidate) => candidate === name.toLowerCase());
    if (!side) {
      const suggestion = formatSuggestion(name, SIDES);
      if (suggestion) addError(keyLine, `Unknown key ${name}.${suggestion}`);
      else baseline.ignoredKeys.push(name);
      continue;
    }
    if (baseline.keyLines[side]) addError(keyLine, `Duplicate key ${side}.`);
    baseline.keyLines[side] = keyLine;
    if (!isSeq(list)) {
      if (!isEmptyNode(list)) addError(keyLine, `${side} must be a list, with "- " before each entry.`);
      continue;
    }
    const comments = parseComments(lines, keyLine, getLine(list.items.at(-1)), addError);
    for (const item of list.items) {
      const line = getLine(item);
      const entry = isScalar(item) ? String(item).trim() : undefined;
      if (!entry || /^:|:$|\n/.test(entry)) {
        addError(line, entry === '' ? 'The entry is empty.' : describeInvalidItem(item));
        continue;
      }
      const end = (item as Node).range?.[1] ?? 0;
      const lastLine = getLine({ range: [end - 1] });
      // A trailing comment applies only to the entry on its line.
      const rest = text[end - 1] === '\n' ? '' : text.slice(end, (text.indexOf('\n', end) + 1 || text.length + 1) - 1);
      const trailingFields = parseMetadata(/\s#(.*)/s.exec(rest)?.[1] ?? '', (message) => addError(line, message));
      const comment = comments.get(line);
      const metadata = { ...comment?.fields, ...trailingFields };
      baseline.entries.push({
        ...scope,
        pattern: compilePattern(entry),
        side,
        file,
        line,
        lastLine,
        metadata,
        comment,
      });
    }
  }
  throwIfAny(errors);
  return baseline;
}
