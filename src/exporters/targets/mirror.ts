import { join } from 'node:path';
import { merge, type RangeSet } from '../../base/ip/ranges.js';
import { readIfPresent } from '../../base/system/files.js';
import { parseFeed } from '../../sources/feed.js';
import { MANIFEST, readOwnManifest, SIGNATURE, signManifest } from '../../sources/manifest.js';
import { type AllowList, type Files, filesOf } from '../exporter.js';
import type { SourceExport } from '../source-exports.js';
import type { TargetExporter } from '../target.js';

interface Options {
  keyFile?: string;
}

/** In a signed mirror, files that its manifest does not name give no snapshot. They are evidence all the same. */
function readMirror(dir: string, names: readonly string[], { keyFile }: Options): SourceExport {
  const sources: SourceExport['sources'] = new Map();
  for (const name of names) {
    const origin = join(dir, `${name}.json`);
    const bytes = readIfPresent(origin);
    if (bytes) sources.set(name, { feed: parseFeed(bytes), origin });
  }
  const holds = (list: AllowList): RangeSet | undefined =>
    list.sources.every((name) => sources.has(name))
      ? merge(list.sources.flatMap((name) => sources.get(name)?.feed.addresses ?? []))
      : undefined;
  return { sources: keyFile ? asSigned(sources, dir, keyFile) : sources, holds };
}

function asSigned(sources: SourceExport['sources'], dir: string, keyFile: string): SourceExport['sources'] {
  try {
    const signed = readOwnManifest(dir, keyFile).sources;
    if ([...sources].some(([name, { feed }]) => signed[name]?.file !== feed.file)) return new Map();
    const withHistory = [...sources].map(([name, source]) => {
      const history = signed[name]?.history;
      return [name, { ...source, history, pinned: history?.at(-1)?.action === 'rollback' }] as const;
    });
    return new Map(withHistory);
  } catch {
    return new Map();
  }
}

/** The latest accepted files, byte for byte, for other gateways to read with `from`. With a key, it signs them. */
export const mirror: TargetExporter<Options> = {
  type: 'mirror',
  everyList: true,
  partial: true,
  volatile: [MANIFEST, SIGNATURE],
  bySource: true,
  readSources: readMirror,
  render(_lists, { keyFile }, { sources, manifest }): Files {
    const files = filesOf(sources, ({ name, own, snapshot }) =>
      snapshot && !own ? { [`${name}.json`]: snapshot.bytes } : {},
    );
    if (keyFile && MANIFEST in files) throw new Error('A signed mirror cannot hold a source named manifest; rename it');
    return keyFile && manifest ? { ...files, ...signManifest(manifest, keyFile) } : files;
  },
};
