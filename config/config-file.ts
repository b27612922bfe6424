import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { mapValues } from 'es-toolkit';
import stripJsonComments from 'strip-json-comments';
import { isMap, isScalar, isSeq } from 'yaml';
import { readTextFile } from '../runner/io/text-file.js';
import { parseYaml } from '../runner/io/yaml-file.js';
import { getErrorMessage, TestbedError } from '../runner/model/errors.js';
import { LIMITS } from '../runner/model/limits.js';
import { quoteShellArguments } from '../runner/util/shell.js';
import { readClientConfig } from './client-config.js';
import { coerceValue, isRecord, type Settings } from './coerce.js';
import { FLAGS, type Invocation } from './flags.js';
import type { Content } from './option-definition.js';
import type { Path } from './options.js';
import { isReportPath } from './report-path.js';
import { DEFINITIONS } from './schema.js';

export interface ConfigFile {
  file: string;
  /** Not yet validated. Its paths and commands are rebased on the current directory. */
  settings: Settings;
  notices: string[];
  /** Returns `FILE:LINE: KEYS` for a setting. If it is absent, the line is that of its nearest ancestor. */
  formatLocation(path: Path): string;
}

const NULL_VALUES: unknown[] = [undefined, null, '', '~', 'null'];
const normalizeName = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
/** A key may also be written as its flag: `fail-on`, `revision`. */
const KEYS_BY_NAME = new Map([
  ...['targets', ...DEFINITIONS.keys()].map((key) => [normalizeName(key), key] as const),
  ...FLAGS.map(({ name, key }) => [normalizeName(name), key] as const),
]);
const resolveKey = (name: string): string => KEYS_BY_NAME.get(normalizeName(name)) ?? name;

export function findDefaultConfig(): string | undefined {
  const files = ['testbed.yaml', 'testbed.yml'].filter((name) => existsSync(name));
  if (files.length > 1) throw new TestbedError(`Both ${files.join(' and ')} exist. Remove one, or pass --config.`);
  return files[0];
}

export const takesTargetsFromFile = (command: string): boolean => ['run', 'list', 'report'].includes(command);

/** A command that defines its own target reads only an explicit --config: the file's headers are for other servers. */
export function findConfig({ command, config }: Invocation): string | undefined {
  return config ?? (takesTargetsFromFile(command) ? findDefaultConfig() : undefined);
}

function rebaseValue(content: Content | undefined, value: unknown, directory: string): unknown {
  if (Array.isArray(value)) return value.map((item) => rebaseValue(content, item, directory));
  if (typeof value !== 'string' || !value.trim() || resolve(directory) === resolve()) return value;
  if (content === 'command') return `cd ${quoteShellArguments([resolve(directory)])} || exit; ${value}`;
  if (isAbsolute(value) || value.startsWith('${')) return value;
  if (content === 'volume') return value.replace(/^(\.[^:]*|[^:]*\/[^:]*)/, (source) => resolve(directory, source));
  if (content === 'release' && isReportPath(value, directory)) return resolve(directory, value);
  return content === 'path' ? join(directory, value) : value;
}

export function readConfig(file: string): ConfigFile {
  const { text } = readTextFile(file, 'the configuration', LIMITS.configBytes);
  // Without comments, JSON is YAML. They are replaced with spaces, so line numbers do not change.
  const source = /\.jsonc?$/i.test(file) ? stripJsonComments(text) : text;
  const yaml = parseYaml(source, file);
  const readTypedContent = (): Settings => parseYaml(source, file, 'core').document.toJS();
  const getLine = (path: Path): number => {
    let node: unknown = yaml.document.contents;
    let line = yaml.getLine(node);
    for (const segment of path) {
      const pairs = isMap(node) ? node.items : [];
      const findPair = (toKey: (name: string) => string) =>
        pairs.findLast(({ key }) => isScalar(key) && toKey(String(key.value)) === segment);
      const pair = findPair(String) ?? findPair(resolveKey);
      node = isSeq(node) ? node.items[Number(segment)] : pair?.value;
      if (pair || node) line = yaml.getLine(pair?.key ?? node);
    }
    return line;
  };
  const createError = (path: Path, message: string): Error => new TestbedError(`${file}:${getLine(path)}: ${message}.`);

  const normalizeSettings = (values: unknown, path: Path, readTyped: () => Settings | undefined): unknown => {
    if (!isRecord(values)) return values;
    const settings: Settings = {};
    for (const [name, value] of Object.entries(values)) {
      // As in Compose, x- keys exist to define anchors.
      if (name.startsWith('x-') || name === '$schema' || NULL_VALUES.includes(value)) continue;
      const key = resolveKey(name);
      const definition = DEFINITIONS.get(key);
      if (key in settings) throw createError([...path, name], `${key} is set twice`);
      const readTypedValue = (): Settings | undefined => readTyped()?.[name] as Settings | undefined;
      // A tool's arguments are JSON, so their numbers, booleans and nulls keep their YAML types.
      const ownValue = key === 'toolArguments' ? (readTypedValue() ?? value) : value;
      settings[key] =
        key === 'targets' && isRecord(value)
          ? mapValues(value, (own, targetName) =>
              normalizeSettings(own, [key, targetName], () => readTypedValue()?.[targetName] as Settings | undefined),
            )
          : rebaseValue(definition?.content, coerceValue(definition, ownValue), dirname(file));
      if (definition?.commandLineOnly && settings[key]) {
        throw createError([...path, name], `${definition.flag} is allowed only on the command line`);
      }
    }
    // Compose searches for its default file from the directory of this file.
    if (settings.compose && !settings.composeFiles) settings.projectDirectory ??= dirname(file);
    return settings;
  };

  let content: unknown;
  try {
    content = yaml.document.toJS() || {};
    JSON.stringify(content); // Throws on a circular anchor.
  } catch (error) {
    throw new TestbedError(`${file}: ${getErrorMessage(error).split('\n')[0]}.`);
  }
  const client = isRecord(content) ? readClientConfig(content, file, createError) : undefined;
  const settings = normalizeSettings(client ? { targets: client.targets } : content, [], readTypedContent);
  if (!isRecord(settings)) throw createError([], 'The file must be a map of settings');
  const formatLocation = (settingPath: Path): string => {
    const path = client?.toFilePath(settingPath) ?? settingPath;
    return `${file}:${getLine(path)}: ${path.filter((segment) => typeof segment === 'string').join('.')}`;
  };
  return { file, settings, notices: client?.notices ?? [], formatLocation };
}
