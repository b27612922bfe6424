import { pathToFileURL } from 'node:url';
import { $, fs, path } from 'zx';
import type * as Library from '../../api/testcontainers.js';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import {
  formatSeconds,
  measureMedians,
  printRow,
  printTableHeader,
  ROUNDS,
  runTestbed,
  startServer,
} from './measure.js';

const BASE = process.env.NODE_IMAGE ?? 'node:24-slim';
const PROJECT = 'mcp-testbed-bench';
const quiet = $({ cwd: packageRoot, quiet: true });

async function benchCompose(): Promise<void> {
  const runCompose = (...args: string[]): Promise<unknown> => quiet`docker compose --project-name ${PROJECT} ${args}`;
  try {
    await runCompose('run', '--rm', 'conformance');
    const { run, local, empty } = await measureMedians({
      run: () => runCompose('run', '--rm', 'conformance'),
      local: () => quiet`npm start`,
      empty: () => runCompose('run', '--rm', '--entrypoint', 'true', 'conformance'),
    });
    printRow('`docker compose run --rm conformance`', formatSeconds(run));
    printRow('`npm start`', formatSeconds(local));
    printRow('An empty `docker compose run`', formatSeconds(empty));

    const getImageSize = async (image: string): Promise<number> =>
      Number((await quiet`docker image inspect --format {{.Size}} ${image}`).stdout) / 1e6;
    for (const [service, name] of [
      ['conformance', 'Runner'],
      ['fixture', 'Fixture'],
    ] as const) {
      const addedSize = (await getImageSize(`${PROJECT}-${service}`)) - (await getImageSize(BASE));
      printRow(`${name} image, over its base`, `${addedSize.toFixed(1)} MB`);
    }
  } finally {
    await runCompose('--profile', 'run', 'down');
  }
}

async function benchImages(product: string): Promise<void> {
  const images = Array.from({ length: 10 }, (_, index) => `${PROJECT}-orders:${index}`);
  const [image = ''] = images;
  const directory = path.dirname(product);
  const lines = [
    `FROM ${BASE}`,
    `COPY ${path.basename(product)} /server.mjs`,
    'ENV HOST=0.0.0.0 PORT=8000 ALLOWED_HOSTS=orders',
    'EXPOSE 8000',
    'CMD ["node", "/server.mjs"]',
  ];
  await fs.writeFile(path.join(directory, 'Dockerfile'), lines.join('\n'));
  await quiet`docker build ${images.flatMap((tag) => ['--tag', tag])} ${directory}`;

  const { McpTestbed }: typeof Library = await import(pathToFileURL(getDistPath('testcontainers.js')).href);
  const runLibrary = async (env: Record<string, string> = {}): Promise<void> => {
    const testbed = await new McpTestbed(image).withEnvironment(env).start();
    await testbed
      .run()
      .then((report) => report.assertPassed())
      .finally(() => testbed.stop());
  };
  try {
    await runTestbed('image', image);
    const url = await startServer(product);
    const durations = await measureMedians({
      '`server --url`, without containers': () => runTestbed('server', '--url', url),
      'An empty `docker run`': () => quiet`docker run --rm ${BASE} true`,
      '`mcp-testbed image`': () => runTestbed('image', image),
      '`McpTestbed`, start to clean-up': runLibrary,
    });
    for (const [task, time] of Object.entries(durations)) printRow(task, formatSeconds(time));

    printTableHeader('Input', 'Time');
    const large = { TOOLS: '10000', PAGE_SIZE: '500' };
    const growth = {
      '`image`, 1 image': () => runTestbed('image', image),
      '`image`, 10 images': () => runTestbed('image', ...images),
      '`image`, 10000 tools': () =>
        runTestbed('image', image, ...Object.entries(large).flatMap((pair) => ['--env', pair.join('=')])),
      '`image --stdio`, 1 image': () => runTestbed('image', image, '--stdio', '--env', 'KIND=stdio'),
      '`McpTestbed`, 10000 tools': () => runLibrary(large),
    };
    for (const [input, time] of Object.entries(await measureMedians(growth, Math.min(3, ROUNDS))))
      printRow(input, formatSeconds(time));
  } finally {
    await quiet`docker image rm ${images}`;
  }
}

/** Compares Compose, `image` and Testcontainers with the same work in local processes. */
export async function benchDocker(product: string): Promise<void> {
  printTableHeader('Work', 'Measured');
  await benchCompose();
  await benchImages(product);
}
