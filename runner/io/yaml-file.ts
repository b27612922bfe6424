import { type Document, LineCounter, type Node, parseDocument, visit } from 'yaml';
import { TestbedError } from '../model/errors.js';

export interface YamlFile {
  document: Document.Parsed;
  /** Returns the 1-based line on which a node starts. */
  getLine(node: unknown): number;
}

const ERROR_MESSAGES: Record<string, string> = {
  MULTIPLE_DOCS: 'The file contains more than one YAML document. Remove this ---',
  BAD_SCALAR_START: 'An unquoted YAML value cannot start with `, @ or %. Quote it, or remove the Markdown fence',
  TAB_AS_INDENT: 'YAML does not allow tabs for indentation. Use spaces',
};

/**
 * Parses YAML, by default with every scalar as a string, so that `1.10` and `no` are preserved.
 * Errors give the line number but not the line, which may contain a secret.
 */
export function parseYaml(text: string, file: string, schema: 'failsafe' | 'core' = 'failsafe'): YamlFile {
  const lineCounter = new LineCounter();
  // Text that is copied from a web page has no-break spaces, which YAML does not treat as white space.
  const source = text.replaceAll('\u00a0', ' ');
  const document = parseDocument(source, { lineCounter, schema, merge: true, prettyErrors: false });
  const getLineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const getLine = (node: unknown): number => getLineAt((node as Node | undefined)?.range?.[0] ?? 0);
  const anchors = new Set<string>();
  visit(document, {
    Value(_, { anchor }) {
      if (anchor) anchors.add(anchor);
    },
    Alias(_, alias) {
      if (anchors.has(alias.source)) return;
      throw new TestbedError(
        `${file}:${getLine(alias)}: In YAML, a pattern that starts with * needs quotes around it.`,
      );
    },
  });
  // Of the errors at the first position, the one with the shortest range is the most specific.
  const [error] = document.errors.toSorted((a, b) => a.pos[0] - b.pos[0] || a.pos[1] - b.pos[1]);
  if (error) {
    const reason = ERROR_MESSAGES[error.code] ?? `Invalid YAML: ${error.message.replace(/: .*/s, '')}`;
    throw new TestbedError(`${file}:${getLineAt(error.pos[0])}: ${reason}.`);
  }
  return { document, getLine };
}
