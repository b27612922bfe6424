import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { findDefaultConfig } from '../../config/config-file.js';
import { findFlag, type Invocation } from '../../config/flags.js';
import { getFlagSettings } from '../../config/load-options.js';
import { type ImageTarget, parseOptions } from '../../config/options.js';
import { getErrorMessage, TestbedError } from '../../runner/model/errors.js';
import type { Revision } from '../../runner/model/revision.js';
import { type ComposeServices, findComposeFile, listComposeServices } from '../init/compose-project.js';
import * as templates from '../init/templates.js';

/** The newest revision that both SDK generations support, so that a correct server passes its first run. */
const DEFAULT_REVISION: Revision = '2025-11-25';
const DEFAULT_PORT = 3000;

/** Returns a name that is valid for a target, an image, a Compose service and a host. */
function toSlug(text: string): string {
  const segments = text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const name = segments.join('-').slice(0, 50).replace(/-$/, '');
  // A host that starts with a digit may be read as an address, and the other service is `conformance`.
  return /^[a-z]/.test(name) && name !== 'conformance' ? name : `mcp-${name || 'server'}`;
}

/** Returns the port of the Dockerfile's last stage, if it exposes exactly one. */
function findExposedPort(): number | undefined {
  const dockerfile = existsSync('Dockerfile') ? readFileSync('Dockerfile', 'utf8') : '';
  const stage = dockerfile.split(/^\s*FROM\s/im).at(-1) ?? '';
  const ports = [...stage.matchAll(/^\s*EXPOSE\s+(.*)/gim)].flatMap(([, list = '']) => list.trim().split(/\s+/));
  return ports.length === 1 ? Number(ports[0]?.replace(/\/tcp$/i, '')) || undefined : undefined;
}

/** Creates `file` unless it exists, even as a dangling symlink. Returns a status line. */
function createFile(file: string, text: string): string {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
    return `wrote  ${file}`;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open') return `kept   ${file}, which already exists`;
    throw new TestbedError(`Cannot write ${file}: ${getErrorMessage(error)}`);
  }
}

/** Writes the files for testing a service of the Compose project `file`, locally and in CI. */
function initComposeProject(
  file: string,
  { servers, proxy }: ComposeServices,
  revisions: Revision[],
  port?: number,
): number {
  const [service = '', ...otherServices] = servers;
  const target = templates.renderComposeTarget(service, port, proxy);
  console.log(createFile(findDefaultConfig() ?? 'testbed.yaml', templates.renderConfig(target, revisions)));
  console.log(createFile(templates.BASELINE_FILE, templates.renderBaseline()));
  console.log(createFile(templates.WORKFLOW_FILE, templates.renderWorkflow()));
  console.log(`\nThe target is the service ${service} in ${file}, at ${revisions.join(', ')}.`);
  if (otherServices.length > 0) console.log(`If the MCP server is ${otherServices.join(' or ')}, change testbed.yaml.`);
  console.log(`\nAdd results/ to .gitignore. Next:\n  ${templates.RUN}`);
  return 0;
}

/** Writes the files for testing an image locally, in Compose and in CI. */
export async function executeInit(invocation: Invocation): Promise<number> {
  const [imageOperand] = invocation.operands;
  const image = imageOperand ?? `${toSlug(basename(process.cwd()))}:dev`;
  const name = toSlug(basename(image).replace(/[:@].*/, ''));
  const options = parseOptions(
    { ...getFlagSettings(invocation), targets: { [name]: { image } } },
    ([key]) => findFlag(key)?.name ?? 'IMAGE',
  );
  const { port } = options.targets[0] as ImageTarget;
  const builds = !imageOperand || (existsSync('Dockerfile') && !image.includes('@'));
  const knownPort = port ?? (builds ? findExposedPort() : undefined);
  const revisions = options.revisions.length > 0 ? options.revisions : [DEFAULT_REVISION];
  const composeFile = imageOperand ? undefined : findComposeFile();
  if (composeFile) {
    const services = await listComposeServices().catch((error) => {
      throw new TestbedError(`Cannot read ${composeFile}. Run \`init IMAGE\` to ignore it. ${getErrorMessage(error)}`);
    });
    if (services.servers.length > 0) return initComposeProject(composeFile, services, revisions, port);
  }
  const project: templates.Project = { name, image, builds, port, composePort: knownPort ?? DEFAULT_PORT, revisions };

  const notes = [
    options.revisions.length === 0 && `Only ${DEFAULT_REVISION} is pinned. Add the other revisions that you support.`,
    !knownPort && `${templates.COMPOSE_FILE} assumes port ${DEFAULT_PORT}. Change it there if the server has another.`,
    !existsSync(templates.INSTALLED) &&
      'Compose and the workflow need mcp-testbed as a development dependency of this project. See Install in its README.',
  ].filter(Boolean);
  console.log(
    createFile(
      findDefaultConfig() ?? 'testbed.yaml',
      templates.renderConfig(templates.renderImageTarget(project), revisions),
    ),
  );
  console.log(createFile(templates.BASELINE_FILE, templates.renderBaseline()));
  console.log(createFile(templates.COMPOSE_FILE, templates.renderCompose(project)));
  console.log(createFile(templates.WORKFLOW_FILE, templates.renderWorkflow(project)));
  if (notes.length > 0) console.log(`\n${notes.join('\n')}`);
  const next = [...(builds ? [templates.formatBuildCommand(project)] : []), templates.RUN];
  console.log(`\nAdd results/ to .gitignore. Next:\n  ${next.join('\n  ')}`);
  return 0;
}
