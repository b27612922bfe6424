import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { $ } from 'zx';
import type { Report } from '../../runner/model/run-result.js';
import { createScratchDirectory, listFailures } from '../support/cli.js';
import { copyCheckout } from '../support/copies.js';
import { obtainBaseImage, runDocker } from './support.js';

const MB = 1000 * 1000;
const PING = ['--only', 'ping', '--revision', '2025-11-25'];
const project = `testbed-test-${randomBytes(4).toString('hex')}`;
const clone = createScratchDirectory();
/** As root, the clone is assigned to a UID that is in no image's user database. */
const owner = process.getuid?.() === 0 ? 4321 : process.getuid?.();

function runCompose(...args: string[]) {
  const env = { ...process.env, COMPOSE_PROJECT_NAME: project, COMPOSE_PROGRESS: 'plain' };
  return $({ cwd: clone, env, nothrow: true, quiet: true, stdio: ['ignore', 'pipe', 'pipe'] })`docker compose ${args}`;
}

async function runService(service: string, ...args: string[]) {
  const { exitCode: code, stdall: output } = await runCompose('run', '--rm', service, ...args);
  const file = join(clone, 'results/report.json');
  return { code, output, report: (existsSync(file) && JSON.parse(readFileSync(file, 'utf8'))) as Report };
}

const listDistinct = (report: Report, key: 'lane' | 'side') =>
  [...new Set(report.checks.map((check) => check[key]))].sort();

beforeAll(async () => {
  await copyCheckout(clone);
  if (process.getuid?.() === 0) await $`chown -R ${owner}:${owner} ${clone}`;
});

afterAll(() => runCompose('--profile', '*', 'down', '--rmi', 'local', '--timeout', '0'));

describe('Compose, in a fresh clone', () => {
  it('passes the bundled run with the snapshot of a local run, and writes results as the owner of the clone', async () => {
    const { code, output, report } = await runService('conformance', '--snapshot', 'fresh.tsv', '--update');
    expect(code, output).toBe(0);
    const readText = (file: string) => readFileSync(join(clone, file), 'utf8');
    expect(readText('fresh.tsv')).toBe(readText('conformance/snapshot.tsv'));
    expect(listFailures(report)).toEqual([]);
    expect(listDistinct(report, 'side')).toEqual(['client', 'server']);
    const rebinding = report.checks.filter(({ scenario }) => scenario === 'dns-rebinding-protection');
    expect(new Set(rebinding.map(({ status }) => status))).toEqual(new Set(['pass']));

    const results = join(clone, 'results');
    const written = ['.', ...readdirSync(results, { recursive: true, encoding: 'utf8' })];
    expect(new Set(written.map((file) => statSync(join(results, file)).uid))).toEqual(new Set([owner]));
  });

  it('passes the server side, direct and through the proxy', async () => {
    const { code, output, report } = await runService('conformance-proxy');
    expect(code, output).toBe(0);
    expect(listDistinct(report, 'lane')).toEqual(['direct', 'proxy']);
    expect(listDistinct(report, 'side')).toEqual(['server']);
  });

  it('adds at most 15 MB (runner) and 5 MB (fixture) to the base image', async () => {
    const getImageSize = async (name: string) =>
      Number(await runDocker('image', 'inspect', '--format', '{{.Size}}', name));
    const base = await getImageSize(await obtainBaseImage());
    expect((await getImageSize(`${project}-conformance`)) - base).toBeLessThanOrEqual(15 * MB);
    expect((await getImageSize(`${project}-fixture`)) - base).toBeLessThanOrEqual(5 * MB);
  });

  it('tests an edit of the fixture, without installing the dependencies again', async () => {
    const file = join(clone, 'fixture/surface/features/content.ts');
    const source = readFileSync(file, 'utf8');
    writeFileSync(file, source.replaceAll("'test_simple_text'", "'test_renamed'"));
    const { code, output, report } = await runService('conformance', 'server', '--only', 'tools-call-simple-text');
    expect(code, output).toBe(1);
    expect(report.targets[0]?.offers[0]?.tools).toContain('test_renamed');
    const [, step] = /^(#\d+) .*RUN npm ci/m.exec(output) ?? [];
    expect(output).toContain(`${step} CACHED`);
  });

  it('diagnoses a fixture that is bound to 127.0.0.1', async () => {
    writeFileSync(join(clone, 'compose.override.yaml'), 'services: { fixture: { environment: { HOST: 127.0.0.1 } } }');
    const { code, output, report } = await runService('conformance', ...PING, '--timeout', '3');
    expect(code, output).toBe(2);
    expect(report.errors[0]?.message).toContain('the connection was refused');
    expect(report.errors[0]?.fix).toContain('binds 0.0.0.0 and not 127.0.0.1');
  });
});
