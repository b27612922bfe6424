import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../test/gate/support.js';
import { loadOptions } from './load-options.js';

test.each([
  'image: UNSET',
  'image: a, proxy: UNSET, replicas: 2',
  'compose: UNSET',
  'authorizationServer: UNSET',
  'url: "http://a.test", tokenUrl: UNSET, clientId: a',
  'url: "http://a.test", tokenUrl: "https://a.test", clientId: UNSET',
])('an unset variable in { %s } is an error of that target only', (settings) => {
  const text = `targets:\n  a: { ${settings.replace('UNSET', `"\${NOT_SET}"`)} }\n  b: { stdio: b }`;
  const config = join(writeFiles({ 'testbed.yaml': text }), 'testbed.yaml');
  const { targets } = loadOptions({ command: 'run', operands: [], args: [], flags: new Map(), config }).options;
  expect(targets.map(({ configurationErrors }) => configurationErrors)).toEqual([
    [expect.stringContaining('requires the variable NOT_SET')],
    [],
  ]);
});
