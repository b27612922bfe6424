import { isEqual } from 'es-toolkit';
import { stringify, visit } from 'yaml';
import { parseYaml } from '../../io/yaml-file.js';
import type { Side } from '../../model/check.js';
import { TestbedError } from '../../model/errors.js';
import { PLACEHOLDER_COMMENT } from './metadata.js';
import { type BaselineFile, type Entry, parseBaseline, SIDES } from './parse.js';

export interface NewEntry {
  side: Side;
  revision: string;
  /** Adjacent new entries of one scenario share a comment. */
  scenario: string;
  text: string;
}

/** Rewrites flow collections such as `[a, b]` in block style, so that each entry has its own line. */
function toBlockStyle(baseline: BaselineFile): BaselineFile {
  const { document } = parseYaml(baseline.text, baseline.file);
  let isChanged = false;
  visit(document, {
    Collection(_, node) {
      if (!node.flow || (node.items.length === 0 && node !== document.contents)) return;
      if (node.items.length === 0) document.contents = null;
      node.flow = false;
      isChanged = true;
    },
  });
  if (!isChanged) return baseline;
  return parseBaseline(document.toString({ lineWidth: 0 }).replace(/^null\n/m, ''), baseline.file, baseline.scope);
}

function formatNewEntries(entries: NewEntry[], indent: string): string[] {
  return entries.flatMap(({ scenario, text }, index) => [
    ...(scenario === entries[index - 1]?.scenario ? [] : [indent + PLACEHOLDER_COMMENT]),
    `${indent}- ${/\p{Cc}/u.test(text) ? JSON.stringify(text) : stringify(text, { lineWidth: 0, singleQuote: true }).trimEnd()}`,
  ]);
}

/** Removes and adds entries, and preserves every other line. A metadata comment is removed with its last entry. */
export function editBaseline(original: BaselineFile, removals: Set<Entry>, additions: NewEntry[]): BaselineFile {
  const { text, entries, keyLines, file, scope } = toBlockStyle(original);
  const isRemoved = (index: number): boolean => removals.has(original.entries[index] as Entry);
  const retained = entries.filter((_, index) => !isRemoved(index));
  const retainedComments = new Set(retained.map(({ comment }) => comment));
  // Each slot holds the output lines that replace one input line, so line numbers stay valid during the edit.
  const slots = (text === '' ? [] : text.replace(/\n$/, '').split('\n')).map((line) => [line]);
  const getSlot = (line: number): string[] => slots[line - 1] as string[];
  const getIndent = (line: number | undefined): string | undefined =>
    line ? /^ */.exec(getSlot(line)[0] ?? '')?.[0] : undefined;
  const keyIndent = getIndent(Object.values(keyLines)[0]) ?? '';
  const entryIndents = SIDES.map((side) => getIndent(entries.find((entry) => entry.side === side)?.line));

  for (const { line: firstLine, lastLine, comment, side } of entries.filter((_, index) => isRemoved(index))) {
    for (let line = firstLine; line <= lastLine; line++) getSlot(line).length = 0;
    if (!comment || retainedComments.has(comment) || Object.keys(comment.fields).length === 0) continue;
    for (let line = comment.firstLine; line <= comment.lastLine; line++) {
      slots[line - 1] = line === keyLines[side] ? getSlot(line).map((key) => key.replace(/\s+#.*/, '')) : [];
    }
  }

  const newSections: string[] = [];
  for (const [sideIndex, side] of SIDES.entries()) {
    const hasSide = (entry: { side: Side }): boolean => entry.side === side;
    const newLines = formatNewEntries(additions.filter(hasSide), entryIndents[sideIndex] ?? `${keyIndent}  `);
    const keyLine = keyLines[side];
    const lastEntry = entries.findLast(hasSide);
    if (!keyLine) {
      if (newLines.length > 0) newSections.push(`${keyIndent}${side}:`, ...newLines);
    } else if (newLines.length > 0 || lastEntry) {
      // The official suite rejects a key without a list, and users may also pass this file to it.
      const isEmpty = newLines.length === 0 && !retained.some(hasSide);
      getSlot(keyLine)[0] = (getSlot(keyLine)[0] as string).replace(/:(\s*(\[\s*\]|~|null))?/, isEmpty ? ': []' : ':');
      const valueIndex = slots.findIndex((slot, index) => index >= keyLine && !/^\s*(#|$)/.test(slot[0] ?? ''));
      if (!lastEntry && /^\s*\[\s*\]\s*$/.test(slots[valueIndex]?.[0] ?? '')) slots[valueIndex] = [];
      const insertionLine = lastEntry?.lastLine ?? keyLine;
      slots[insertionLine - 1] = getSlot(insertionLine).concat(newLines);
    }
  }
  const lines = slots.flat();
  const documentEnd = lines.findLastIndex((line) => /^\.\.\.\s*$/.test(line));
  const endIndex = documentEnd < 0 ? lines.length : documentEnd;
  const editedLines = [...lines.slice(0, endIndex), ...newSections, ...lines.slice(endIndex)];
  const edited = parseBaseline(
    editedLines.map((line) => `${line}\n`).join('') || 'server: []\nclient: []\n',
    file,
    scope,
  );

  const formatName = ({ side, pattern }: Entry): string => `${side} ${pattern.text}`;
  const expectedNames = [...retained.map(formatName), ...additions.map((entry) => `${entry.side} ${entry.text}`)];
  if (!isEqual(edited.entries.map(formatName).sort(), expectedNames.sort())) {
    throw new TestbedError(`--update cannot edit the YAML layout of ${file}. Put each entry on its own line.`);
  }
  return edited;
}
