import { availableParallelism } from 'node:os';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

type ProjectOptions = TestProjectInlineConfiguration['test'];

const CORE_COUNT = availableParallelism();
const GENERATED = ['**/node_modules/**', 'dist/**'];
const E2E = ['test/e2e/**/*.test.ts', '**/*.e2e.test.ts'];
const INTEGRATION = ['test/**/*.test.ts', '**/*.integration.test.ts'];

/** A project that builds dist/ first. By default it runs the tests in test/`name`/. */
function defineBuiltProject(name: string, timeoutMs: number, options?: ProjectOptions): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      globalSetup: 'test/support/build.ts',
      include: [`test/${name}/**/*.test.ts`],
      exclude: GENERATED,
      testTimeout: timeoutMs,
      hookTimeout: timeoutMs,
      ...options,
    },
  };
}

// vitest defaults to CORE_COUNT - 1 workers, but these tests spend much of their time waiting for child processes.
export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          globalSetup: 'test/support/generate.ts',
          exclude: [...GENERATED, ...INTEGRATION, ...E2E],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          maxWorkers: CORE_COUNT + 1,
        },
      },
      defineBuiltProject('integration', 120_000, {
        include: INTEGRATION,
        exclude: [...GENERATED, ...E2E, 'test/{docker,browser,package}/**'],
        maxWorkers: CORE_COUNT + 1,
      }),
      defineBuiltProject('e2e', 120_000, { include: E2E, maxWorkers: CORE_COUNT, sequence: { groupOrder: 1 } }),
      defineBuiltProject('browser', 120_000, { sequence: { groupOrder: 2 } }),
      defineBuiltProject('docker', 600_000, { maxWorkers: CORE_COUNT, sequence: { groupOrder: 1 } }),
      defineBuiltProject('package', 600_000, {
        maxWorkers: CORE_COUNT,
        maxConcurrency: CORE_COUNT,
        sequence: { groupOrder: 3 },
      }),
    ],
  },
});
