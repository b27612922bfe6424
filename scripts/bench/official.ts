import { path } from 'zx';
import { isStateless, REVISIONS, type Revision } from '../../runner/model/revision.js';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { assertSameChecks, type Results, runOfficialCli } from './baseline.js';
import {
  formatRatio,
  formatSeconds,
  measureMedians,
  measurePeakMemory,
  printRow,
  printTableHeader,
  runTestbed,
  startServer,
  startTestbed,
} from './measure.js';

interface Comparison {
  work: string;
  args: string[];
  baseline(): Promise<Results>;
}

async function compareOnProduct(
  product: string,
  kind: string,
  work: string,
  revisions: Revision[],
): Promise<Comparison> {
  const target = ['--url', await startServer(product, { KIND: kind })];
  const baseline = (): Promise<Results> => runOfficialCli('server', target, (_, it) => revisions.includes(it));
  return { work, args: ['server', ...target], baseline };
}

/** Compares mcp-testbed with the official CLI on the same checks. */
export async function benchCli(product: string): Promise<void> {
  const fixture = await startServer(getDistPath('fixture-server.mjs'));
  const runServerSide = (): Promise<Results> => runOfficialCli('server', ['--url', fixture]);
  const reference = `${process.execPath} ${getDistPath('fixture-client.mjs')}`;
  const tsx = `${path.join(packageRoot, 'node_modules/.bin/tsx')} ${path.join(packageRoot, 'examples/client/client.ts')}`;
  const comparisons: Comparison[] = [
    {
      work: "The fixture's server side",
      args: ['server', '--url', fixture, '--require-fixtures'],
      baseline: runServerSide,
    },
    {
      work: 'Both sides, bundled',
      args: [],
      baseline: async () =>
        new Map([...(await runServerSide()), ...(await runOfficialCli('client', ['--command', reference]))]),
    },
    {
      work: 'A TypeScript client through tsx',
      args: ['client', '--command', tsx, '--skip', 'auth/*'],
      baseline: () => runOfficialCli('client', ['--command', tsx], (name) => !name.startsWith('auth/')),
    },
  ];
  for (const { args, baseline } of comparisons) await assertSameChecks(await runTestbed(...args), await baseline());

  // On a product server the official CLI also runs the scenarios that need fixtures, which fail at once.
  const products = [
    await compareOnProduct(product, 'sdk2', 'A small SDK 2 server, four revisions', [...REVISIONS]),
    await compareOnProduct(
      product,
      'sdk1',
      'A small SDK 1 server, three revisions',
      REVISIONS.filter((it) => !isStateless(it)),
    ),
  ];

  printTableHeader('Work', 'Official CLI', 'mcp-testbed', 'Speedup');
  for (const { work, args, baseline } of [...products, ...comparisons]) {
    const { officialTime, testbedTime } = await measureMedians({
      officialTime: baseline,
      testbedTime: () => runTestbed(...args),
    });
    printRow(work, formatSeconds(officialTime), formatSeconds(testbedTime), formatRatio(officialTime / testbedTime));
  }

  const peak = await measurePeakMemory(startTestbed([]));
  console.log(`\nPeak memory of the bundled run, all processes: ${peak.toFixed(0)} MB`);
}
