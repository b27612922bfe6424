import { pathToFileURL } from 'node:url';
import { GenericContainer, Network } from 'testcontainers';
import { expect, it } from 'vitest';
import { $ } from 'zx';
import { McpTestbed } from '../../api/testcontainers.js';
import { getDistPath } from '../../runner/util/paths.js';
import { buildProductImage } from './support.js';

const TCP_FORWARDER = `const { hostname, port } = new URL(process.argv[1]);
  net.createServer((socket) => stream.pipeline(socket, net.connect(port, hostname), socket, () => {})).listen(8080);`;

it("a gateway forwards to the server under test, though the user's network has a `server` of its own", async () => {
  const image = await buildProductImage('command');
  // The engine's resolver searches a container's networks in name order.
  await using network = await new Network({ nextUuid: () => `a-${crypto.randomUUID()}` }).start();
  await using _other = await new GenericContainer(image).withNetwork(network).withNetworkAliases('server').start();
  await using testbed = await new McpTestbed()
    .withNetwork(network)
    .withProxy(image, { command: ['node', '-e', TCP_FORWARDER, '{{upstream}}'] })
    .start();
  const report = await testbed.run({ revisions: ['2025-11-25'], only: ['ping:ping'] });
  report.assertPassed();
  expect(report.checks.map(({ lane }) => lane)).toEqual(['direct', 'proxy']);
});

it('a token that is fetched during a run does not let the process end with no verdict', async () => {
  const script = `import { McpTestbed } from '${pathToFileURL(getDistPath('testcontainers.js'))}';
    const testbed = await new McpTestbed().withIssuer().start();
    const onProgress = ({ type }) => type === 'planned' && testbed.token();
    testbed.run({ revisions: ['2025-11-25'], only: ['ping'], onProgress }).then(({ verdict }) => console.log(verdict));`;
  expect((await $`${process.execPath} --input-type=module -e ${script}`).stdout).toBe('pass\n');
});

it("a proxy that never becomes ready is reported with its own log, not the server's", async () => {
  const resettingProxy = "console.log('no upstream'); net.createServer((socket) => socket.destroy()).listen(8080)";
  const builder = new McpTestbed().withProxy(await buildProductImage('command'), {
    command: ['node', '-e', resettingProxy],
  });
  await using testbed = await builder.start();
  const { errors } = await testbed.run({ revisions: ['2025-11-25'], only: ['ping'], timeout: 8 });
  expect(errors).toMatchObject([
    { message: expect.stringMatching(/^The proxy .* never became ready/), log: 'no upstream' },
  ]);
});
