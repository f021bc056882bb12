import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { assignLabels, type Labels } from '../alerts/labels.js';
import { messageOf } from '../base/errors.js';
import { commandField, type PathField } from '../base/system/path-field.js';
import type { Exporter } from '../exporters/exporter.js';
import { withFileOwnership } from '../exporters/file-ownership.js';
import { loadPlugin } from '../exporters/plugin.js';
import { EXPORTERS } from '../exporters/registry.js';
import type { Target } from '../exporters/target.js';
import { targetKey } from '../state/state-file.js';
import { listName } from './fields.js';
import { parseAt, problem } from './problem.js';

export interface TargetContext {
  path: PathField;
  stateDir: string;
  /** The folder for boot copies, which is used only if it exists. */
  bootDir: string | undefined;
  lists: ReadonlyMap<string, unknown>;
  labels: Labels;
}

type Entry = Record<string, unknown>;
type CommonKeys = { type: string } & Partial<Pick<Target, 'dir' | 'lists' | 'apply' | 'reload'>>;

export const DEFAULT_EXPORTERS: Entry[] = [{ type: 'json' }, { type: 'nftables' }, { type: 'ipset' }];

/** An exporter's own options, beside the keys that every entry has. */
export function targetSchema(exporter: Exporter, path: PathField): z.ZodObject {
  return z.strictObject({
    type: z.literal(exporter.type),
    dir: path.optional(),
    lists: z.array(listName).min(1).optional(),
    reload: commandField(path).optional().describe('A command to run after its files change'),
    ...(exporter.live && { apply: z.boolean().optional() }),
    ...exporter.options?.shape,
    ...(exporter.type === 'mirror' && { keyFile: path.optional() }),
  });
}

export async function resolveTargets(entries: readonly Entry[], context: TargetContext): Promise<Target[]> {
  const targets: Target[] = [];
  for (const [index, entry] of entries.entries()) {
    const key = ['exporters', index];
    const { module, ...rest } = entry;
    const exporter = module === undefined ? builtIn(entry.type, key) : await plugIn(module, key, context.path);
    const target = resolveTarget(exporter, { type: exporter.type, ...rest }, key, context);
    if (targets.some(({ label, dir }) => label === target.label && dir === target.dir)) {
      throw problem([...key, 'dir'], `expected a folder of its own: another ${target.label} exporter writes there`);
    }
    targets.push(target);
  }
  const labelled = assignLabels(targets, (target) => targetKey(context, target), context.labels);
  return withFileOwnership(labelled.map((target) => ({ ...target, bootFile: bootFileOf(target, context) })));
}

function bootFileOf({ exporter, apply, label }: Target, { bootDir }: TargetContext): string | undefined {
  const boots = exporter.type === 'ipset' && apply && bootDir && existsSync(bootDir);
  return boots ? join(bootDir, `${label}.ipset`) : undefined;
}

function builtIn(type: unknown, key: PropertyKey[]): Exporter {
  const exporter = EXPORTERS.get(type as string);
  if (exporter) return exporter;
  throw problem([...key, 'type'], `expected one of ${[...EXPORTERS.keys()].join(', ')}; or module, for a plug-in`);
}

async function plugIn(module: unknown, key: PropertyKey[], path: PathField): Promise<Exporter> {
  const file = parseAt([...key, 'module'], path, module);
  return loadPlugin(file).catch((error: unknown) => {
    throw problem([...key, 'module'], messageOf(error));
  });
}

function resolveTarget(exporter: Exporter, entry: Entry, key: PropertyKey[], context: TargetContext): Target {
  const parsed = parseAt(key, targetSchema(exporter, context.path), entry) as Entry & CommonKeys;
  const { type, dir = join(context.stateDir, 'out', exporter.type), lists: chosen, apply, reload, ...options } = parsed;
  const known = [...context.lists.keys()];
  const lists = [...new Set(chosen ?? (exporter.everyList ? known : ['google_crawlers']))];
  const { maxListName = Number.POSITIVE_INFINITY } = exporter;
  for (const list of lists) {
    if (!known.includes(list))
      throw problem([...key, 'lists'], `there is no list ${list}; expected ${known.join(', ')}`);
    if (list.length > maxListName) {
      throw problem(['lists', list], `the name is too long for ${type}; expected at most ${maxListName} characters`);
    }
  }
  return { exporter, options, label: type, dir, lists, apply: apply === true, reload };
}
