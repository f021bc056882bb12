import * as z from 'zod';
import type { ChannelEntry } from '../alerts/channel.js';
import { CHANNELS } from '../alerts/registry.js';
import type { PathField } from '../base/system/path-field.js';
import { parseAt, problem } from './problem.js';

/** The key that every channel which sends alerts has beside its own. */
export const changesField = z.boolean().default(false);

export function resolveChannels(entries: readonly Record<string, unknown>[], path: PathField): ChannelEntry[] {
  return entries.map((entry, index) => {
    const type = entry.type as string;
    const channel = CHANNELS.get(type);
    if (!channel) throw problem(['alerts', index, 'type'], `expected one of ${[...CHANNELS.keys()].join(', ')}`);
    const earlier = entries.slice(0, index).filter((other) => other.type === type).length;
    const { changes, ...own } = entry;
    const options = parseAt(['alerts', index], channel.options(path), channel.send ? own : entry);
    return {
      channel,
      options,
      changes: parseAt(['alerts', index, 'changes'], changesField, changes),
      label: earlier > 0 ? `${type}#${earlier + 1}` : type,
    };
  });
}
