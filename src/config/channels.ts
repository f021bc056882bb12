import * as z from 'zod';
import type { ChannelEntry } from '../alerts/channel.js';
import { assignLabels, type Labels } from '../alerts/labels.js';
import { CHANNELS } from '../alerts/registry.js';
import { sha256 } from '../base/digest.js';
import type { PathField } from '../base/system/path-field.js';
import { parseAt, problem } from './problem.js';

type Entry = Record<string, unknown>;

/** The key that every channel which sends alerts has beside its own. */
export const changesField = z.boolean().default(false);

export function resolveChannels(entries: readonly Entry[], path: PathField, known: Labels): ChannelEntry[] {
  const channels = entries.map((entry, index) => resolveChannel(entry, ['alerts', index], path));
  return assignLabels(channels, ({ identity }) => identity, known);
}

/** One entry, labelled by its type. */
export function resolveChannel(entry: Entry, key: PropertyKey[], path: PathField): ChannelEntry {
  const type = entry.type as string;
  const channel = CHANNELS.get(type);
  if (!channel) throw problem([...key, 'type'], `expected one of ${[...CHANNELS.keys()].join(', ')}`);
  const { changes, ...own } = entry;
  const options = parseAt(key, channel.options(path), channel.send ? own : entry);
  return {
    channel,
    options,
    changes: parseAt([...key, 'changes'], changesField, changes),
    label: type,
    identity: sha256(JSON.stringify(options)).slice(0, 8),
  };
}
