import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { Readable } from 'node:stream';
import { TestbedError } from '../../runner/model/errors.js';
import { packageRoot } from '../../runner/util/paths.js';
import { type ArchivedFile, createArchive } from './archive.js';
import { type Engine, getEngineErrorMessage } from './engine.js';
import { findImage, type Image, obtainImage, waitForProgress } from './image.js';

export type BundledImage = 'runner' | 'fixture';
type StatusCallback = (message: string) => void;

interface BuildContext {
  base: string;
  /** The stage's instructions after FROM. */
  instructions: string;
  files: ArchivedFile[];
}

/** Returns `path`, or the files below it except type declarations and V8 code caches. Paths are relative to the package. */
async function listFiles(path: string): Promise<string[]> {
  if ((await stat(join(packageRoot, path))).isFile()) return [path];
  return (await readdir(join(packageRoot, path), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && !/\.(d\.ts|cache)$/.test(entry.name))
    .map((entry) => relative(packageRoot, join(entry.parentPath, entry.name)).replaceAll(sep, '/'));
}

/** Reads a stage of the package's Dockerfile, so that Compose and an installed package run the same images. */
async function readBuildContext(stage: BundledImage): Promise<BuildContext> {
  const dockerfile = await readFile(join(packageRoot, 'Dockerfile'), 'utf8');
  const base = process.env.MCP_TESTBED_NODE_IMAGE || (/^ARG NODE_IMAGE=(\S+)/m.exec(dockerfile)?.[1] as string);
  const instructions = (dockerfile.split(/^FROM .* AS /m).find((text) => text.startsWith(`${stage}\n`)) as string)
    .slice(stage.length)
    .replaceAll('--from=build ', '');
  const sourcePaths = [...instructions.matchAll(/ \/src\/(\S+)/g)].map(([, path]) => path as string);
  const paths = (await Promise.all(sourcePaths.map(listFiles))).flat().sort();
  const readEntry = async (path: string): Promise<ArchivedFile> => ({
    path: `src/${path}`,
    content: await readFile(join(packageRoot, path)),
  });
  return { base, instructions, files: await Promise.all(paths.map(readEntry)) };
}

async function buildImage(
  engine: Engine,
  tag: string,
  { base, instructions, files }: BuildContext,
  onStatus: StatusCallback,
): Promise<void> {
  await obtainImage(engine, base, { onPull: () => onStatus(`Pulling ${base}`) });
  onStatus(`Building ${tag}, once for this version`);
  const context = await createArchive([{ path: 'Dockerfile', content: `FROM ${base}${instructions}` }, ...files]);
  await waitForProgress(await engine.docker.buildImage(Readable.from(context), { t: tag, forcerm: true }));
}

async function findOrBuildImage(engine: Engine, stage: BundledImage, onStatus: StatusCallback): Promise<Image> {
  const buildContext = await readBuildContext(stage);
  const hash = createHash('sha256').update(`${buildContext.base}${buildContext.instructions}`);
  for (const { path, content } of buildContext.files) hash.update(`\0${path}\0`).update(content);
  const tag = `mcp-testbed-${stage}:${hash.digest('hex').slice(0, 16)}`;
  const cached = await findImage(engine, tag);
  if (cached) return cached;
  // Concurrent runs may each build the image. The content is identical, so the last tag wins harmlessly.
  await buildImage(engine, tag, buildContext, onStatus).catch((error) => {
    throw new TestbedError(`The ${stage} image could not be built: ${getEngineErrorMessage(error)}`);
  });
  return obtainImage(engine, tag);
}

const pendingImages = new Map<BundledImage, Promise<Image>>();

/** Returns the runner or fixture image, built from the installed dist/ on first use and tagged by its content. */
export function obtainBundledImage(
  engine: Engine,
  stage: BundledImage,
  onStatus: StatusCallback = () => {},
): Promise<Image> {
  const image =
    pendingImages.get(stage) ?? findOrBuildImage(engine, stage, onStatus).finally(() => pendingImages.delete(stage));
  pendingImages.set(stage, image);
  return image;
}
