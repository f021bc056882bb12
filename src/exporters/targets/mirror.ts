import { defineExporter, type Files } from '../exporter.js';

/** The latest accepted files, byte for byte, for other gateways to read with `from`. */
export const mirror = defineExporter({
  type: 'mirror',
  everyList: true,
  partial: true,
  render: (_lists, _options, { sources }): Files =>
    Object.fromEntries(sources.flatMap(({ name, snapshot }) => (snapshot ? [[`${name}.json`, snapshot.bytes]] : []))),
});
