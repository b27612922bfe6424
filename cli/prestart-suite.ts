import type { Invocation } from '../config/flags.js';
import { DEFAULT_SUITE_VERSION } from '../runner/model/versions.js';
import { prestartWorker } from '../runner/suite/server/worker-pool.js';
import { loadSuite } from '../runner/suite/suite.js';

const SELECTION_KEYS = ['only', 'suiteVersion', 'suitePath'];

/** If the command line will run the default suite in this process, starts to load it while the engine's code loads. */
export async function prestartSuite({ command, flags }: Invocation): Promise<void> {
  if (command !== 'server' || [...flags.keys()].some(({ key }) => SELECTION_KEYS.includes(key))) return;
  prestartWorker(await loadSuite({ suiteVersion: DEFAULT_SUITE_VERSION }));
}
