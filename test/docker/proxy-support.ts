import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isFailureOrWarning, type Lane } from '../../runner/model/check.js';
import type { Report } from '../../runner/model/run-result.js';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory } from '../support/cli.js';

export const SESSION_REVISION = ['--revision', '2025-11-25'];
export const STATELESS_REVISION = ['--revision', '2026-07-28'];
export const buildOnlyFlags = (...patterns: string[]) => patterns.flatMap((pattern) => ['--only', pattern]);

/** Returns the flags that use `text` as the configuration of `proxy`. */
export function buildProxyFlags(proxy: string, text: string, name = 'proxy.conf') {
  const file = join(createScratchDirectory(), name);
  writeFileSync(file, text);
  return ['--proxy', proxy, '--proxy-config', file];
}

/** Returns the flags for the built-in configuration `name`, with `from` replaced by `to`. */
export function buildFaultyProxyFlags(name: string, from: string | RegExp, to: string) {
  const text = readFileSync(join(packageRoot, 'proxy', name), 'utf8');
  const changed = text.replace(from, () => to);
  expect(changed).not.toBe(text);
  return buildProxyFlags(/^[a-z]+/.exec(name.replace('Caddyfile', 'caddy'))?.[0] as string, changed, name);
}

export const listLaneFailures = (lane: Lane, { checks }: Report) =>
  checks.filter((it) => it.lane === lane && isFailureOrWarning(it));

/** The distinct `scenario:id` names that passed on a lane. */
export const listLanePasses = (lane: Lane, { checks }: Report) => [
  ...new Set(checks.filter((it) => it.lane === lane && it.status === 'pass').map((it) => `${it.scenario}:${it.id}`)),
];
