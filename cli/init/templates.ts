import { relative } from 'node:path';
import { stringify } from 'yaml';
import { REVISIONS, type Revision } from '../../runner/model/revision.js';
import { packageRoot } from '../../runner/util/paths.js';
import { quoteShellArguments } from '../../runner/util/shell.js';
import { getProjectPackageManager, NPM } from '../package-manager.js';

export const BASELINE_FILE = 'testbed.baseline.yaml';
export const COMPOSE_FILE = 'compose.testbed.yaml';
export const WORKFLOW_FILE = '.github/workflows/mcp-testbed.yml';
const PACKAGE_MANAGER = getProjectPackageManager();
export const RUN: string = PACKAGE_MANAGER.runCommand;
/** The directory of the installed package. Yarn Plug'n'Play has no node_modules. */
export const INSTALLED: string = process.versions.pnp ? relative('.', packageRoot) : 'node_modules/mcp-testbed';
/** Under Plug'n'Play, the directory's name has a hash that changes with each upgrade, so a glob replaces it. */
const ENTRYPOINT = process.versions.pnp
  ? `[sh, -c, 'exec node ${INSTALLED.replace(/(?<=unplugged\/mcp-testbed-)[^/]*/, '*')}/dist/entrypoint.mjs "$$@"', sh]`
  : `[node, ${INSTALLED}/dist/entrypoint.mjs]`;
/** Corepack provides pnpm and Yarn. setup-node runs first, so it cannot ask them for their cache directory. */
const COREPACK_STEP =
  PACKAGE_MANAGER === NPM ? '' : '\n          package-manager-cache: false\n      - run: corepack enable';
const COMPOSE_RUN: string = `docker compose -f ${COMPOSE_FILE} run --rm conformance`;

export interface Project {
  /** The name of the target, and of its Compose service. */
  name: string;
  image: string;
  /** Whether the image is made from the repository's Dockerfile. */
  builds: boolean;
  /** Absent for the one that the image exposes. */
  port?: number;
  /** Compose has to be told a port whether or not the image exposes it. */
  composePort: number;
  revisions: Revision[];
}

const toYamlScalar = (text: string): string => stringify(text, { lineWidth: 0, version: '1.1' }).trimEnd();

export const formatBuildCommand = ({ image }: Project): string =>
  quoteShellArguments(['docker', 'build', '--tag', image, '.']);

export const renderImageTarget = ({ name, image, port }: Project): string => `\
  ${toYamlScalar(name)}:
    image: ${toYamlScalar(image)}
    ${port ? `port: ${port}` : '# port: 3000  # needed unless the image has exactly one EXPOSE'}
    # path: /mcp
    # alias: [${name}]  # the names by which other services call it, which its Host allowlist must include
    # env: { LOG_LEVEL: debug }
    # proxy: nginx`;

export const renderComposeTarget = (service: string, port?: number, proxyService = 'nginx'): string => `\
  ${toYamlScalar(service)}:
    compose: ${toYamlScalar(service)}
    ${port ? `port: ${port}` : '# port: 3000  # needed only if the service has several ports'}
    # path: /mcp
    # proxyService: ${proxyService}
    # publicUrl: https://mcp.example.com/mcp  # the URL by which clients reach it through that proxy`;

export const renderConfig = (target: string, revisions: Revision[]): string => `\
# yaml-language-server: $schema=${INSTALLED}/schemas/testbed.schema.json
targets:
${target}

# List each revision that you support. The run then fails if the server stops supporting one.
revisions:
${REVISIONS.map((revision) => `  ${revisions.includes(revision) ? '' : '# '}- "${revision}"`).join('\n')}

baseline: ${BASELINE_FILE}
requireMetadata: true
`;

export const renderBaseline = (): string => `\
# Expected failures. \`${RUN} --update\` adds new ones, and drops those that are fixed.
# Each needs a comment above it that gives its owner, the reason, and the date by which to review it.

server: []
client: []
`;

export const renderCompose = ({ name, image, composePort }: Project): string => `\
# ${COMPOSE_RUN} [FLAGS]
# docker compose -f ${COMPOSE_FILE} down
#
# Tests the server as a service, so that you can add its database and environment here.
# Its Host allowlist must include the name of its service.

name: ${name}-testbed

services:
  ${toYamlScalar(name)}:
    image: ${toYamlScalar(image)}

  conformance:
    image: \${MCP_TESTBED_NODE_IMAGE:-node:24-slim}
    init: true
    depends_on: [${toYamlScalar(name)}]
    volumes: [".:/workspace"]
    working_dir: /workspace
    entrypoint: ${ENTRYPOINT}
    environment:
      MCP_TESTBED_SERVICE_URL: http://${name}:${composePort}/mcp
      MCP_TESTBED_COMMAND: ${COMPOSE_RUN}
`;

export const renderWorkflow = (project?: Project): string => `\
name: MCP conformance

on: [push, pull_request]

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24${COREPACK_STEP}
      # mcp-testbed is a development dependency. If it was installed from a tarball, commit that too.
      - run: ${PACKAGE_MANAGER.installCommand}
      ${!project ? '# Create the env files that the Compose project reads here.' : project.builds ? `- run: ${toYamlScalar(formatBuildCommand(project))}` : '# Build the image here, or log in to its registry.'}
      - run: ${RUN}
      - if: \${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: mcp-testbed-results
          path: results
`;
