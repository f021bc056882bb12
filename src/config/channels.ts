import type { ChannelEntry } from '../alerts/channel.js';
import { CHANNELS } from '../alerts/registry.js';
import type { PathField } from '../system/path-field.js';
import { parseAt, problem } from './problem.js';

export function resolveChannels(entries: readonly Record<string, unknown>[], path: PathField): ChannelEntry[] {
  return entries.map((entry, index) => {
    const type = entry.type as string;
    const channel = CHANNELS.get(type);
    if (!channel) throw problem(['alerts', index, 'type'], `expected one of ${[...CHANNELS.keys()].join(', ')}`);
    const earlier = entries.slice(0, index).filter((other) => other.type === type).length;
    const options = parseAt(['alerts', index], channel.options(path), entry);
    return { channel, options, label: earlier > 0 ? `${type}#${earlier + 1}` : type };
  });
}
