import { createInterface } from 'node:readline';
import { TestbedError } from '../../runner/model/errors.js';
import { type Engine, getEngineErrorMessage, ignoreMissing } from './engine.js';
import { findRegistryAuth } from './registry-auth.js';

export interface Image {
  /** As the user wrote it. */
  name: string;
  id: string;
  /** Its digest, or its id if it has never been pushed. */
  digest: string;
  /** The TCP ports that it exposes. */
  ports: number[];
}

export interface PullOptions {
  /** `OS/ARCHITECTURE[/VARIANT]`. The default is the engine's platform. */
  platform?: string;
  onPull?(): void;
}

/** Returns the TCP ports in `exposedPorts`. Some builders omit the protocol, which then is TCP. */
export function getTcpPorts(exposedPorts: object | undefined): number[] {
  return Object.keys(exposedPorts ?? {})
    .filter((port) => /^\d+(\/tcp)?$/.test(port))
    .map((port) => Number.parseInt(port, 10))
    .sort((a, b) => a - b);
}

/** Returns the image `name`, if the engine has it for `platform`. */
export async function findImage({ docker }: Engine, name: string, platform?: string): Promise<Image | undefined> {
  const info = await docker.getImage(name).inspect().catch(ignoreMissing);
  if (!info) return undefined;
  // The containerd image store holds an index of several platforms, and selects one when a container is created.
  const isIndex = /index|list/.test((info as { Descriptor?: { mediaType: string } }).Descriptor?.mediaType ?? '');
  if (platform && !isIndex && !`${platform}/`.startsWith(`${info.Os}/${info.Architecture}/`)) return undefined;
  const digest = info.RepoDigests?.[0]?.replace(/.*@/, '') ?? info.Id;
  return { name, id: info.Id, digest, ports: getTcpPorts(info.Config.ExposedPorts) };
}

/** Reads the progress of a pull or a build to its end. The engine reports a failure in this stream, with HTTP 200. */
export async function waitForProgress(progress: NodeJS.ReadableStream): Promise<void> {
  for await (const line of createInterface({ input: progress })) {
    const { error } = JSON.parse(line);
    if (error) throw new Error(error);
  }
}

/** Returns the image `name`, and pulls it with the user's registry credentials if the engine lacks it. */
export async function obtainImage(engine: Engine, name: string, options: PullOptions = {}): Promise<Image> {
  const { platform, onPull } = options;
  try {
    const localImage = await findImage(engine, name, platform);
    if (localImage) return localImage;
    onPull?.();
    // Without a tag or a digest, the engine would pull every tag.
    const fromImage = /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
    const query = { fromImage, ...(platform && { platform }) };
    await waitForProgress(await engine.docker.createImage(findRegistryAuth(name) ?? {}, query));
    const pulledImage = await findImage(engine, name, platform);
    if (!pulledImage) throw new Error('the registry returned no matching image');
    return pulledImage;
  } catch (error) {
    const subject = platform ? `${name} for ${platform}` : name;
    const cause = getEngineErrorMessage(error);
    const fix =
      !platform && /no match(ing manifest| for platform)/.test(cause) ? ' Select a platform with --platform.' : '';
    throw new TestbedError(`The image ${subject} is not on this engine and could not be pulled: ${cause}.${fix}`);
  }
}
