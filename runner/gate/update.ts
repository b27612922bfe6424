import { existsSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { uniq } from 'es-toolkit';
import { replaceFile } from '../io/replace-file.js';
import { getErrorMessage, TestbedError } from '../model/errors.js';
import { haveAllErrored, type RunResult } from '../model/run-result.js';
import { formatCount } from '../util/text.js';
import { editBaseline } from './baseline/edit.js';
import { createEntries, findStaleEntries } from './baseline/entries.js';
import { type Baseline, readBaseline, readBaselineFile } from './baseline/read.js';
import { createCoverage } from './coverage.js';
import { gateChecks } from './evaluate-gate.js';
import type { Gate } from './load-gate.js';
import { resolveSymlinks } from './paths.js';
import { updateSnapshot } from './snapshot/compare.js';
import { hasContent, refreshSnapshot } from './snapshot/file.js';

interface FileUpdate {
  file: string;
  chunks: Iterable<string | Buffer>;
  /** Default: read from the file. */
  previousContent?: Buffer;
  /** Called after the write. */
  summarize(): string;
}

/** Writes each file atomically. If one write fails, restores the files that were already written. */
async function writeFiles(updates: FileUpdate[]): Promise<void> {
  const rollbacks: (() => Promise<void>)[] = [];
  for (const { file, chunks, previousContent } of updates) {
    try {
      const path = resolveSymlinks(file);
      const previous = existsSync(path) && (previousContent ?? (await readFile(path)));
      await mkdir(dirname(path), { recursive: true });
      replaceFile(path, chunks);
      rollbacks.push(async () => (previous ? replaceFile(path, [previous]) : rm(path)));
    } catch (error) {
      for (const rollBack of rollbacks) await rollBack();
      throw new TestbedError(`--update cannot write ${file}: ${getErrorMessage(error)}`);
    }
  }
}

/**
 * Updates the baselines and the snapshots from `result`, and returns the gate with the updated baselines. Every file
 * is read again, so that an edit made during the run is preserved.
 */
export async function updateGate(result: RunResult, gate: Gate): Promise<Gate> {
  const coverage = createCoverage(result, gate);
  const { findUncovered } = coverage;
  const storedBaselines = gate.baselines.map(({ path, targets }) => readBaseline(path, targets, true));
  const gated = gateChecks(result, storedBaselines, gate);
  const { staleEntries } = findStaleEntries(gated, findUncovered);
  const completeChecks = gated.checks.filter(({ target }) => !haveAllErrored(result.errors, [target]));
  const updates: FileUpdate[] = [];

  const baselines = storedBaselines.map((baseline): Baseline => {
    const { path, targets, isDirectory } = baseline;
    if (haveAllErrored(result.errors, targets)) return baseline;
    const isShared = gate.sharedBaselines.has(path);
    const newEntries = createEntries(completeChecks, { targets, isPerRevision: isDirectory, isShared, findUncovered });
    const newFiles = uniq(newEntries.map(({ revision }) => revision))
      .filter((revision) => isDirectory && !baseline.files.some(({ scope }) => scope.revision === revision))
      .map((revision) => readBaselineFile(join(path, `${revision}.yml`), { revision, targets }, true));
    const files = [...baseline.files, ...newFiles].map((file, _, allFiles) => {
      const additions = newEntries.filter(
        ({ revision }) => !isDirectory || file === allFiles.find(({ scope }) => scope.revision === revision),
      );
      const removalCount = file.entries.filter((entry) => staleEntries.has(entry)).length;
      if (additions.length + removalCount === 0 && (isDirectory || file.text !== '')) return file;
      const edited = editBaseline(file, staleEntries, additions);
      const summarize = (): string => `${additions.length} added, ${removalCount} removed`;
      updates.push({ file: file.file, chunks: [file.restyle(edited.text)], summarize });
      return { ...file, ...edited };
    });
    return { ...baseline, files };
  });

  for (const snapshot of gate.snapshots.map(refreshSnapshot)) {
    const { file, targets } = snapshot;
    if (haveAllErrored(result.errors, targets)) continue;
    const update = updateSnapshot(snapshot, { result, gated, coverage, known: gate.known });
    if (hasContent(snapshot, update.generateChunks())) continue;
    const summarize = (): string => formatCount(update.rowCount, 'row');
    updates.push({ file, chunks: update.generateChunks(), previousContent: snapshot.content, summarize });
  }
  await writeFiles(updates);
  const notices = updates.map(({ file, summarize }) => `Updated ${file}: ${summarize()}.`);
  if (notices.length === 0) notices.push('--update had nothing to change.');
  return { ...gate, baselines, snapshots: [], notices: [...gate.notices, ...notices] };
}
