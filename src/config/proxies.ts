import { parseRange } from '../ip/prefix.js';
import { merge, type RangeSet } from '../ip/ranges.js';
import type { Source } from '../sources/catalogue.js';
import { problem } from './problem.js';

/** The peers whose X-Forwarded-For is believed. */
export interface TrustedProxies {
  ranges: RangeSet;
  sources: readonly Source[];
}

export function resolveProxies(entries: readonly string[], sources: readonly Source[]): TrustedProxies {
  const named = entries.flatMap((entry, index) => {
    const source = sources.find(({ name }) => name === entry);
    if (!source && !parseRange(entry))
      throw problem(['trustedProxies', index], 'expected a CIDR or a source that is on');
    return source ?? [];
  });
  return { ranges: merge(entries.flatMap((entry) => parseRange(entry) ?? [])), sources: named };
}
