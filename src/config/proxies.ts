import { parsePrefix, parseRange } from '../base/ip/prefix.js';
import { merge, type Range, type RangeSet } from '../base/ip/ranges.js';
import { quote } from '../base/text.js';
import { CATALOGUE } from '../catalogue/catalogue.js';
import type { Source } from '../sources/source.js';
import { problem } from './problem.js';

/** The peers whose X-Forwarded-For is believed. */
export interface TrustedProxies {
  ranges: RangeSet;
  sources: readonly Source[];
}

/** Reads CIDRs and the names of sources. `errorAt` makes the error for a bad entry. */
export function resolveProxies(
  entries: readonly string[],
  enabled: readonly Source[],
  errorAt = (index: number, message: string): Error => problem(['trustedProxies', index], message),
): TrustedProxies {
  const cdns = [...CATALOGUE.values()].filter(({ cdn }) => cdn);
  const ranges: Range[] = [];
  const sources: Source[] = [];
  entries.forEach((entry, index) => {
    const text = entry.trim();
    const range = parseRange(text);
    const source = [...enabled, ...cdns].find(({ name }) => name === text);
    if (range) ranges.push(range);
    else if (source) sources.push(source);
    else {
      const builtIn = cdns.map(({ name }) => name).join(', ');
      const names = /^[a-z][\w-]*$/i.test(text) ? `, nor ${builtIn}, nor a source that is on` : '';
      throw errorAt(index, `${quote(text)} ${parsePrefix(text)}${names}`);
    }
  });
  return { ranges: merge(ranges), sources };
}
