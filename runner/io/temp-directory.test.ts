import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { createScratchDirectory } from '../../test/support/cli.js';

test.each(['process.exit(2)', "process.kill(process.pid, 'SIGINT')"])(
  'a temporary directory is removed on %s',
  (statement) => {
    const [tmp, outfile] = [createScratchDirectory(), join(createScratchDirectory(), 'program.mjs')];
    const contents = `import { createTempDirectory } from './temp-directory.js';
    (await import('node:fs')).writeFileSync(createTempDirectory().path + '/file', '');
    console.log('created');
    setInterval(() => {}, 1000);
    ${statement};`;
    buildSync({
      stdin: { contents, resolveDir: import.meta.dirname },
      bundle: true,
      platform: 'node',
      format: 'esm',
      outfile,
    });
    const { stdout } = spawnSync(process.execPath, [outfile], { env: { TMPDIR: tmp }, encoding: 'utf8' });
    expect([stdout, readdirSync(tmp)]).toEqual(['created\n', []]);
  },
);
