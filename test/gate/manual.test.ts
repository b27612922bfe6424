import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { $ } from 'zx';
import { COMMANDS } from '../../cli/program.js';
import { loadOptions } from '../../config/load-options.js';
import { LIMITS } from '../../runner/model/limits.js';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { extractCodeBlocks, readManualPage } from '../support/manual.js';
import { startProduct } from '../support/servers/http.js';
import { runGateCli, writeFiles } from './support.js';

describe('docs/gate-ci.md', () => {
  const page = readManualPage('gate-ci.md');

  test('its commands pass, with its baseline, on a server that has the fault listed there', async () => {
    await using server = await startProduct({ fault: 'origin-any' });
    const baseline = extractCodeBlocks(page, 'yaml')[0].replaceAll('review-by: 20', 'review-by: 29');
    const cwd = writeFiles({
      'testbed.baseline.yaml': baseline,
      'testbed.yaml': `targets: { orders: { url: "${server.url}" } }\nrevision: 2025-11-25
only: [ping, probe/origin]\nbaseline: testbed.baseline.yaml`,
    });
    const commands = extractCodeBlocks(page, 'sh').join('');
    const script = commands.replace(/^mcp-testbed/gm, quote([process.execPath, getDistPath('cli.js')]));
    const env = { ...process.env, GITHUB_STEP_SUMMARY: '', GITHUB_ACTIONS: '' };
    const { exitCode, stdall } = await $({ cwd, env, nothrow: true, quiet: true })`sh -ec ${script}`;
    expect(exitCode, stdall).toBe(0);
    expect(stdall.match(/no gating failures/g)).toHaveLength(commands.trim().split('\n').length);
    expect(readFileSync(join(cwd, 'testbed.baseline.yaml'), 'utf8')).toBe(baseline);
  });

  test('it names every input of the Action, and its workflow gives no other', () => {
    const inputs = Object.keys(parse(readFileSync(join(packageRoot, 'action.yml'), 'utf8')).inputs);
    expect(inputs.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
    const given = parse(extractCodeBlocks(page, 'yaml')[1]).jobs.conformance.steps.at(-1).with;
    expect(inputs).toEqual(expect.arrayContaining(Object.keys(given)));
  });
});

describe('docs/reference.md', () => {
  const page = readManualPage('reference.md');
  const listMissing = (texts: string[]) => texts.filter((text) => !page.includes(text));

  test('lists every command', () => {
    expect(listMissing(COMMANDS.map(({ usage }) => `| \`${usage}\``))).toEqual([]);
  });

  test('it has every limit and variable', async () => {
    const formatLimit = (value: number) =>
      value % 2 ** 20 === 0 ? `${value / 2 ** 20} MB` : value.toLocaleString('en-US');
    expect(listMissing(Object.values(LIMITS).map((value) => `| ${formatLimit(value)} `))).toEqual([]);
    const found = await $({ cwd: packageRoot })`grep -rhoE 'MCP_TESTBED_[A-Z_]+' cli config deployment runner`;
    expect(listMissing(found.lines().map((name) => `\`${name}\``))).toEqual([]);
  });

  test('its testbed.yaml parses to the documented targets, and each of its selectors matches a scenario', async () => {
    const cwd = writeFiles({ 'testbed.yaml': extractCodeBlocks(page, 'yaml')[0] });
    vi.stubEnv('TOKEN', 'a-token').stubEnv('TAG', undefined);
    const invocation = { command: 'run', operands: [], args: [], flags: new Map(), config: join(cwd, 'testbed.yaml') };
    expect(loadOptions(invocation).options.targets).toMatchObject([
      { kind: 'image', image: 'orders:dev', port: 8000, args: ['--verbose'] },
      { kind: 'url', headers: { Authorization: 'Bearer a-token' } },
      { kind: 'stdio' },
      { kind: 'client' },
    ]);
    const selectors = /^\| Selector.*?\n\n/ms.exec(page)[0].match(/(?<=^\| `)[^`]+/gm);
    const lists = await Promise.all(selectors.map((selector) => runGateCli(cwd, ['list', '--only', selector])));
    expect(lists.map(({ code }) => code)).toEqual(selectors.map(() => 0));
  });
});
