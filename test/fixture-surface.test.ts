import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SETTING_NAMES } from '../fixture/server/settings.js';
import { FEATURES } from '../fixture/surface/names.js';
import { SURFACE } from '../fixture/surface/surface.js';
import { GENERIC_TASK_TOOLS, getFeature, FEATURES as TABLE } from '../runner/model/fixture-features.js';
import { packageRoot } from '../runner/util/paths.js';

const readProjectFile = (path: string) => readFileSync(join(packageRoot, path), 'utf8');
const extractCodeSpans = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, name]) => name);

/** Each name or URI of a feature, followed by its arguments. */
function listEntries(feature: (typeof FEATURES)[number]) {
  const { tools = [], prompts = [], resources = [], skills = {} } = SURFACE[feature];
  return [
    ...tools.map(({ name, input }) => [name, ...Object.keys(input?.shape ?? {})]),
    ...prompts.map(({ name, args }) => [name, ...Object.keys(args ?? {})]),
    ...resources.map(({ uri }) => [uri]),
    ...Object.entries(skills).flatMap(([name, files]) => Object.keys(files).map((path) => [`skill://${name}/${path}`])),
  ];
}

test('the runner groups the fixtures as the surface does', () => {
  expect(Object.keys(TABLE).sort()).toEqual([...FEATURES].sort());
  for (const feature of FEATURES) {
    const names = listEntries(feature).map(([name]) => name);
    const misplaced = names.filter(
      (name) => (GENERIC_TASK_TOOLS.includes(name) ? 'tasks' : getFeature(name)) !== feature,
    );
    const missing = TABLE[feature].filter((entry) => !names.includes(entry));
    expect({ feature, misplaced, missing }).toEqual({ feature, misplaced: [], missing: [] });
  }
});

test('the surface page lists every entry and argument under its feature, and no other', () => {
  const page = readProjectFile('docs/fixture-surface.md');
  const listed = page
    .split('\n### ')
    .slice(1)
    .map((section) => [
      section.split('\n')[0],
      [...section.matchAll(/^\| `[^|]+\|[^|]*\|/gm)].map(([cells]) => extractCodeSpans(cells)),
    ]);
  expect(listed).toEqual(FEATURES.map((feature) => [feature, listEntries(feature)]));
  expect(JSON.parse(page.split(/```(?:json)?/)[1])).toEqual(SURFACE['json-schema'].tools?.[0].listedSchema);
});

test('the stack page has every setting and feature, and the current examples', () => {
  const page = readProjectFile('docs/test-your-stack.md');
  expect(extractCodeSpans(page.replace(/```.*?```/gs, ''))).toEqual(
    expect.arrayContaining([...SETTING_NAMES, ...FEATURES]),
  );
  for (const sdk of ['sdk1', 'sdk2']) expect(page).toContain(readProjectFile(`examples/${sdk}/conformance.js`));
});
