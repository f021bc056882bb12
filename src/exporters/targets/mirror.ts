import { MANIFEST, SIGNATURE, signManifest } from '../../sources/manifest.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';

/** The latest accepted files, byte for byte, for other gateways to read with `from`. With a key, it signs them. */
export const mirror = defineExporter<{ keyFile?: string }>({
  type: 'mirror',
  everyList: true,
  partial: true,
  volatile: [MANIFEST, SIGNATURE],
  render(_lists, { keyFile }, { sources, manifest }): Files {
    const files = filesOf(sources, ({ name, snapshot }) => (snapshot ? { [`${name}.json`]: snapshot.bytes } : {}));
    if (keyFile && MANIFEST in files) throw new Error('A signed mirror cannot hold a source named manifest; rename it');
    return keyFile && manifest ? { ...files, ...signManifest(manifest, keyFile) } : files;
  },
});
