import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { type ScenarioKey, STATUSES } from '../../model/check.js';
import { getErrorMessage, TestbedError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { groupBy } from '../../util/collections.js';
import { FORMAT_1_CHECK_NAMES, FORMAT_1_SUITE_VERSIONS } from './format-1.js';

const HEADER_PREFIX = '# mcp-testbed snapshot, format ';
const ROW_STATUSES: string[] = [...STATUSES, 'flaky', 'offered', 'unrecorded'];
const ROW_NAME = /^([^/:]+)\/(direct|proxy)\/(server|client)\/([^/:]+)\/([^:]+):(.*)$/s;
const BOM = '\uFEFF';
const TAB = 0x09;
const CHUNK_LENGTH = 64 * 1024;

/** A check, or one item that a server offers. */
export interface Row {
  name: string;
  status: string;
  /** The text after the status: tab-separated fields, or indented lines. Empty when only the status is known. */
  detail: string;
}

/** Identifies the checks of the release that wrote a snapshot. */
export interface Inventory {
  /** `scenario:id` of each check that mcp-testbed defines. */
  checkNames: string[];
  /** The official suite's checks are determined by its version. */
  suiteVersions: string[];
}

export interface Snapshot extends Inventory {
  file: string;
  targets: string[];
  format: 1 | 2;
  content: Buffer;
  /** The status change time of `file` when it was read. */
  changedAtMs?: number;
  /** Decodes the rows on demand, in order of their names. As objects, they would take ten times the file's size. */
  readRows(): Iterable<Row>;
}

export const compareNames = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export function parseRowName(name: string): ScenarioKey & { id: string } {
  const [, target, lane, side, revision, scenario, id] = ROW_NAME.exec(name) ?? [];
  return { target, lane, side, revision, scenario, id } as ScenarioKey & { id: string };
}

function detectStyle(content: Buffer): { bom: string; lineEnding: string } {
  const start = content.toString('utf8', 0, 1024);
  return { bom: start.startsWith(BOM) ? BOM : '', lineEnding: /\r\n?|\n/.exec(start)?.[0] ?? '\n' };
}

export function parseSnapshot(content: Buffer, file: string, targets: string[]): Snapshot {
  const separator = detectStyle(content).lineEnding === '\r' ? 0x0d : 0x0a;
  const findNextLine = (offset: number): number => content.indexOf(separator, offset) + 1 || content.length;
  const readLine = (offset: number): string => content.toString('utf8', offset, findNextLine(offset)).trimEnd();
  const readName = (offset: number): string => content.toString('utf8', offset, content.indexOf(TAB, offset));
  const createError = (offset: number, message: string): TestbedError => {
    let line = 1;
    for (let position = 0; position < offset; position = findNextLine(position)) line++;
    return new TestbedError(`${file}:${line}: ${message}. Restore the file, or delete it and run with --update.`);
  };

  const header = readLine(0).trim();
  const format = header === `${HEADER_PREFIX}1` ? 1 : 2;
  if (header !== HEADER_PREFIX + format && (header || content.toString().trim())) {
    const cause = header.startsWith(HEADER_PREFIX) ? 'has an unsupported format' : 'is not a snapshot';
    throw new TestbedError(`${file}:1: The file ${cause}. Expected the first line "${HEADER_PREFIX}2".`);
  }

  const checkNames = format === 1 ? FORMAT_1_CHECK_NAMES : [];
  const suiteVersions = format === 1 ? FORMAT_1_SUITE_VERSIONS : [];
  const rowOffsets: number[] = [];
  let acceptsDetail = false;
  for (let offset = findNextLine(0); offset < content.length; offset = findNextLine(offset)) {
    const line = readLine(offset);
    const [name = '', status = '', ids = ''] = line.split('\t', 3);
    if (format === 2 && name === '# suite') suiteVersions.push(status);
    else if (format === 2 && name === '# checks') checkNames.push(...ids.split(' ').map((id) => `${status}:${id}`));
    else if (ROW_NAME.test(name) && ROW_STATUSES.includes(status)) rowOffsets.push(offset);
    else if (/^([<=>|])\1{6}/.test(line)) throw createError(offset, 'The line is a merge conflict marker');
    else if (line !== '' && !(acceptsDetail && name === '' && status.startsWith('/'))) {
      throw createError(offset, 'Expected a name, a tab and a status');
    }
    if (name !== '' || line === '') acceptsDetail = format === 2 && status === 'offered';
  }
  rowOffsets.sort((a, b) => compareNames(readName(a), readName(b)));
  const duplicate = rowOffsets.find(
    (offset, index) => index > 0 && readName(offset) === readName(rowOffsets[index - 1] as number),
  );
  if (duplicate !== undefined) throw createError(duplicate, 'The name is a duplicate');

  function* readRows(): Iterable<Row> {
    for (const offset of rowOffsets) {
      let text = readLine(offset);
      const [name = '', status = ''] = text.split('\t', 2);
      for (let next = findNextLine(offset); content[next] === TAB; next = findNextLine(next))
        text += `\n${readLine(next)}`;
      // The third field of format 1 is message text, whose wording changes between releases.
      yield { name, status, detail: format === 1 ? '' : text.slice(name.length + 1 + status.length).trimEnd() };
    }
  }
  return { file, targets, format, content, checkNames, suiteVersions, readRows };
}

const getChangeTime = (file: string): number | undefined => (existsSync(file) ? statSync(file).ctimeMs : undefined);

/** A missing file is an empty snapshot if `canCreate` is set, and an error otherwise. */
export function readSnapshot(file: string, targets: string[], canCreate: boolean): Snapshot {
  let content = Buffer.alloc(0);
  const changedAtMs = getChangeTime(file);
  try {
    if (changedAtMs !== undefined) {
      if (statSync(file).size > LIMITS.snapshotBytes)
        throw new Error(`it exceeds the limit of ${LIMITS.snapshotBytes} bytes`);
      content = readFileSync(file);
    } else if (!canCreate) throw new Error('it does not exist. --update creates it');
    if (!isUtf8(content)) throw new Error('it is not UTF-8. Save it as UTF-8');
  } catch (error) {
    throw new TestbedError(`Cannot read the snapshot ${file}: ${getErrorMessage(error)}.`);
  }
  return { ...parseSnapshot(content, file, targets), changedAtMs };
}

/** Reads the file again only if it has changed, so that a large snapshot is not in memory twice. */
export function refreshSnapshot(snapshot: Snapshot): Snapshot {
  const { file, targets, changedAtMs } = snapshot;
  return getChangeTime(file) === changedAtMs ? snapshot : readSnapshot(file, targets, true);
}

function* generateLines(rows: Iterable<Row>, { checkNames, suiteVersions }: Inventory): Iterable<string> {
  yield `${HEADER_PREFIX}2`;
  for (const version of suiteVersions) yield `# suite\t${version}`;
  for (const names of groupBy(checkNames.toSorted(), (name) => name.replace(/:.*/s, '')))
    yield `# checks\t${names[0].replace(/:.*/s, '')}\t${names.map((name) => name.replace(/^[^:]*:/, '')).join(' ')}`;
  for (const { name, status, detail } of rows) yield `${name}\t${status}${detail}`;
}

/**
 * Serializes sorted `rows` in format 2, with the byte order mark and the line endings of `previous`. It yields chunks,
 * so that a large snapshot is not in memory twice.
 */
export function* serializeSnapshot(rows: Iterable<Row>, inventory: Inventory, previous: Snapshot): Iterable<Buffer> {
  const { bom, lineEnding } = detectStyle(previous.content);
  let text = bom;
  let byteCount = 0;
  const takeChunk = (): Buffer => {
    const chunk = Buffer.from(text.replaceAll('\n', lineEnding));
    text = '';
    byteCount += chunk.length;
    if (byteCount > LIMITS.snapshotBytes)
      throw new Error(`it would exceed the limit of ${LIMITS.snapshotBytes} bytes.`);
    return chunk;
  };
  for (const line of generateLines(rows, inventory)) {
    text += `${line}\n`;
    if (text.length >= CHUNK_LENGTH) yield takeChunk();
  }
  yield takeChunk();
}

export function hasContent({ content }: Snapshot, chunks: Iterable<Buffer>): boolean {
  let offset = 0;
  for (const chunk of chunks) {
    if (!chunk.equals(content.subarray(offset, offset + chunk.length))) return false;
    offset += chunk.length;
  }
  return offset === content.length;
}
