import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createScratchDirectory } from '../../test/support/cli.js';
import { findRegistryAuth } from './registry-auth.js';

const encodeAuth = (text: string) => ({ auth: Buffer.from(text).toString('base64') });

beforeEach(() => {
  const directory = createScratchDirectory();
  const auths = { 'https://index.docker.io/v1/': encodeAuth('hub:a:b'), 'registry.test:5000': encodeAuth('private:c') };
  writeFileSync(join(directory, 'config.json'), JSON.stringify({ auths }));
  vi.stubEnv('DOCKER_CONFIG', directory).stubEnv('DOCKER_AUTH_CONFIG', '');
});
afterEach(() => void vi.unstubAllEnvs());

test.for(['orders:1', 'acme/orders:1', 'docker.io/acme/orders:1', 'index.docker.io/acme/orders'])(
  '%s gets the Docker Hub login',
  (image) => expect(findRegistryAuth(image)).toMatchObject({ username: 'hub', password: 'a:b' }),
);

test('a login is sent only to its own registry', () => {
  expect(findRegistryAuth('registry.test:5000/orders')?.username).toBe('private');
  for (const host of ['registry.test', 'docker.io.test', 'localhost'])
    expect(findRegistryAuth(`${host}/a`)).toBeUndefined();
});

test('DOCKER_AUTH_CONFIG takes precedence over config.json', () => {
  vi.stubEnv('DOCKER_AUTH_CONFIG', JSON.stringify({ auths: { 'docker.io': encodeAuth('job:d') } }));
  expect(findRegistryAuth('orders')?.username).toBe('job');
  expect(findRegistryAuth('registry.test:5000/orders')?.username).toBe('private');
});
