import { fs, path, tmpdir } from 'zx';
import { quoteShellArguments } from '../../runner/util/shell.js';
import {
  formatSeconds,
  measureMedians,
  measurePeakMemory,
  printRow,
  printTableHeader,
  runTestbed,
  startServer,
  startTestbed,
} from './measure.js';

const SNAPSHOT_MB = 100;

/** Writes the snapshot of the run in `stored`, with copies of its rows under other target names, as a fleet has. */
async function writeLargeSnapshot(stored: string): Promise<string> {
  const file = path.join(tmpdir(), 'snapshot.tsv');
  await runTestbed('report', stored, '--snapshot', file, '--update');
  const rows = (await fs.readFile(file, 'utf8')).replace(/^#.*\n/gm, '');
  for (let index = 0; index * rows.length < SNAPSHOT_MB * 1e6; index++)
    await fs.appendFile(file, rows.replace(/^(?=\S)/gm, `copy-${index}-`));
  return file;
}

/** Measures time and memory against the number of tools, and the size of the baseline and the snapshot. */
export async function benchGrowth(product: string): Promise<void> {
  printTableHeader('Input', 'Time', 'Peak memory');
  const measureRun = async (input: string, args: string[]): Promise<void> => {
    const { time } = await measureMedians({ time: () => runTestbed(...args) });
    printRow(input, formatSeconds(time), `${(await measurePeakMemory(startTestbed(args))).toFixed(0)} MB`);
  };
  for (const tools of [10, 1000, 10_000]) {
    const url = await startServer(product, { KIND: 'sdk1', TOOLS: String(tools), PAGE_SIZE: '500' });
    await measureRun(`\`server --url\`, ${tools} tools`, ['server', '--url', url]);
  }
  for (const tools of [10, 10_000]) {
    const command = `KIND=stdio TOOLS=${tools} PAGE_SIZE=500 exec ${quoteShellArguments([process.execPath, product])}`;
    await measureRun(`\`server --stdio\`, ${tools} tools`, ['server', '--stdio', command]);
  }
  const stored = await runTestbed();
  for (const entries of [20, 2000]) {
    // Entries that match no check, so each is compared with all checks.
    const lines = Array.from(
      { length: entries },
      (_, index) => `  - ${index % 2 ? 'tools-call-*' : 'server-stateless'}:absent-${index}\n`,
    );
    const baseline = path.join(tmpdir(), 'baseline.yml');
    await fs.writeFile(baseline, `server:\n${lines.join('')}`);
    await measureRun(`\`report\` of the bundled run, ${entries} baseline entries`, [
      'report',
      stored,
      '--baseline',
      baseline,
    ]);
  }
  const snapshot = await writeLargeSnapshot(stored);
  const compareArgs = ['report', stored, '--snapshot', snapshot];
  await measureRun(`\`report\`, a snapshot of ${SNAPSHOT_MB} MB`, compareArgs);
  await measureRun(`\`report --update\`, a snapshot of ${SNAPSHOT_MB} MB`, [...compareArgs, '--update']);
}
