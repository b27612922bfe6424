import { pick } from 'es-toolkit';
import * as z from 'zod';
import type { OptionDefinition } from './option-definition.js';
import { OPTIONS } from './option-table.js';
import { createMapSchema } from './value-schemas.js';

// The types and validators that are derived from the option table.

type Table = typeof OPTIONS;
export type OptionKey = keyof Table;
/** Selects the rows that have these properties, such as `{ scope: 'image' }`. */
type Filter = Partial<Pick<OptionDefinition, 'group' | 'scope' | 'perTarget' | 'stdio'>>;
type KeyWhere<Properties> = { [Key in OptionKey]: Table[Key] extends Properties ? Key : never }[OptionKey];
type DefaultedKey = KeyWhere<
  { default: unknown } | { schema: z.ZodType<boolean | unknown[] | Record<string, unknown>> }
>;
type Outputs = { [Key in OptionKey]: z.output<Table[Key]['schema']> };
type Inputs = { [Key in OptionKey]?: z.input<Table[Key]['schema']> };
type RunOnlyKey = Exclude<KeyWhere<{ scope: 'run' }>, KeyWhere<{ perTarget: true }>>;

/** The values of the selected options, with defaults applied. */
export type OptionValues<Properties> = Pick<Outputs, KeyWhere<Properties> & DefaultedKey> &
  Partial<Pick<Outputs, Exclude<KeyWhere<Properties>, DefaultedKey>>>;
/** Validated values, before defaults are applied. */
export type ParsedSettings = Partial<Outputs>;
export type TargetInput = Omit<Inputs, RunOnlyKey>;
export type OptionsInput = Omit<Inputs, KeyWhere<{ scope: 'source' }>> & { targets?: Record<string, TargetInput> };

export const DEFINITIONS = new Map<string, OptionDefinition>(Object.entries(OPTIONS));

function listKeys(predicate: (definition: OptionDefinition) => boolean): string[] {
  return [...DEFINITIONS].filter(([, definition]) => predicate(definition)).map(([key]) => key);
}

export const TOP_LEVEL_KEYS: string[] = listKeys(({ scope }) => scope !== 'source');
export const TARGET_KEYS: string[] = listKeys(({ scope, perTarget }) => scope !== 'run' || !!perTarget);

function createSettingsSchema(keys: string[]): z.ZodObject {
  const shape = Object.fromEntries(keys.map((key) => [key, OPTIONS[key as OptionKey].schema.optional()]));
  return z.strictObject(shape, 'must be a map of settings');
}

export const optionsSchema = createSettingsSchema(TOP_LEVEL_KEYS).extend({
  targets: createMapSchema(
    /^\w[\w.@+-]{0,127}$/,
    'target name: expected at most 128 letters, digits and ._-@+',
    createSettingsSchema(TARGET_KEYS),
  ).default({}),
}) as unknown as z.ZodType<ParsedSettings & { targets: Record<string, ParsedSettings> }>;

/** Returns the values of the options that `filter` selects. */
export function pickOptions<const Properties extends Filter, Values extends object>(
  values: Values,
  filter: Properties,
): Pick<Values, KeyWhere<Properties> & keyof Values> {
  const keys = listKeys((row) => Object.entries(filter).every(([name, value]) => row[name as keyof Filter] === value));
  return pick(values, keys as never[]) as never;
}

/** Merges two values of one option: `override` replaces `base`, but maps are merged by name. */
export function mergeValues(key: string, base: unknown, override: unknown): unknown {
  const { schema, content } = DEFINITIONS.get(key) ?? {};
  const maps = [base, override].filter((value) => value?.constructor === Object) as object[];
  if (schema?.type !== 'record' || maps.length < 2) return override ?? base;
  const entries = maps.flatMap(Object.entries);
  // Header names are case-insensitive.
  const byName = new Map(entries.map((entry) => [content === 'headers' ? entry[0].toLowerCase() : entry[0], entry]));
  return Object.fromEntries(byName.values());
}

/** Returns every option of `scope`: its default, overridden by each of `layers` in order. */
export function resolveOptions<const S extends OptionDefinition['scope']>(
  scope: S,
  ...layers: ParsedSettings[]
): OptionValues<{ scope: S }> {
  const entries = [...DEFINITIONS]
    .filter(([, definition]) => definition.scope === scope)
    .map(([key, definition]) => {
      const emptyValues: Record<string, unknown> = { array: [], record: {}, boolean: false };
      const initial = definition.default ?? emptyValues[definition.schema.type];
      return [key, layers.reduce<unknown>((value, layer) => mergeValues(key, value, layer[key as OptionKey]), initial)];
    });
  return Object.fromEntries(entries);
}
