import { expect, test } from 'vitest';
import { isolateProject, isSharingAllowed } from './isolate.js';
import { selectServices } from './model.js';

const isolateModel = (model: object, allowShared: string[] = []) =>
  isolateProject(
    { name: 'copy', ...model },
    { labels: { run: '1' }, isAllowed: (name) => isSharingAllowed(name, allowShared) },
  );

test('the copy shares no name, port, address, volume or image tag with the project', () => {
  const orders = {
    build: { context: '/app', tags: ['orders:latest'], cache_to: ['type=registry,ref=orders:cache'] },
    image: 'orders:dev',
    container_name: 'orders-main',
    ports: [{ target: 8000, published: '8000' }],
    networks: { backend: { ipv4_address: '10.9.0.2' } },
    volumes: [{ type: 'volume', source: 'data' }],
    labels: { 'traefik.enable': 'true' },
  };
  const copy = isolateModel({
    services: { orders, worker: { image: 'orders:dev' } },
    networks: { backend: { name: 'shop-backend', internal: true, ipam: { config: [{ subnet: '10.9.0.0/24' }] } } },
    volumes: { data: { name: 'shop-data' }, unused: { external: true } },
  });
  expect(JSON.stringify(copy)).not.toMatch(/orders:|shop-|8000|10\.9\.|container_name|unused/);
  expect(copy.services.orders).toMatchObject({
    networks: { backend: { aliases: ['orders-main'] } },
    labels: { 'traefik.enable': 'false', run: '1' },
  });
  expect([copy.services.orders.image, copy.services.worker.image]).toEqual(['copy-orders', 'copy-orders']);
  expect(copy.networks).toEqual({ backend: { internal: true, labels: { run: '1' } } });
});

test.for([
  ['/srv/data', { volumes: [{ type: 'bind', source: '/srv/data' }] }],
  ['/run/docker.sock', { volumes: [{ type: 'bind', source: '/run/docker.sock', read_only: true }] }],
  ['records', { volumes: [{ type: 'volume', source: 'records' }] }],
  ['nfs', { volumes: [{ type: 'volume', source: 'nfs' }] }],
  ['shared', { networks: { shared: null } }],
  ['host', { network_mode: 'host' }],
  ['container:db', { volumes_from: ['container:db'] }],
] as const)('%s is rejected by name, unless it is allowed', ([name, service]) => {
  const model = {
    services: { orders: service },
    volumes: { records: { external: true }, nfs: { driver_opts: { type: 'nfs', device: ':/export' } } },
    networks: { shared: { external: true } },
  };
  expect(() => isolateModel(model, ['other'])).toThrow(`--allow-shared ${name}`);
  expect(isolateModel(model, [name]).services.orders).toBeDefined();
});

test('a service is selected if it is a dependency, or if its hostname is referenced', () => {
  const services = {
    orders: { depends_on: { database: {} }, environment: { CACHE_URL: 'redis://shop-cache:6379' } },
    database: {},
    cache: { container_name: 'shop-cache' },
    auth: {},
    web: { depends_on: { orders: {} } },
  };
  const selected = selectServices({ name: 'shop', services }, ['orders'], ['auth']);
  expect(Object.keys(selected.services)).toEqual(['orders', 'database', 'cache', 'auth']);
});
