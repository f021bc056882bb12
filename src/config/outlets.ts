import type { Channel } from '../alerts/channel.js';
import { CHANNELS } from '../alerts/registry.js';
import type { PathField } from './fields.js';
import { parseAt, problem } from './problem.js';

/** One entry of `alerts`: a channel with its options. */
export interface Outlet {
  channel: Channel;
  options: unknown;
  /** The type, numbered from its second use. It holds no URL, so a corrected URL still gets what was not delivered. */
  label: string;
}

export async function resolveOutlets(entries: readonly Record<string, unknown>[], path: PathField): Promise<Outlet[]> {
  const outlets: Outlet[] = [];
  for (const [index, entry] of entries.entries()) {
    const type = entry.type as string;
    const load = CHANNELS.get(type);
    if (!load) throw problem(['alerts', index, 'type'], `expected one of ${[...CHANNELS.keys()].join(', ')}`);
    const channel = await load();
    const twins = outlets.filter((outlet) => outlet.channel === channel).length;
    const options = parseAt(['alerts', index], channel.options(path), entry);
    outlets.push({ channel, options, label: twins > 0 ? `${type}#${twins + 1}` : type });
  }
  return outlets;
}
