import type { Exporter } from './exporter.js';

/** The built-in exporters. Each is loaded only when the configuration names it. */
export const EXPORTERS: ReadonlyMap<string, () => Promise<Exporter>> = new Map<string, () => Promise<Exporter>>([
  ['json', async () => (await import('./json.js')).json],
  ['nftables', async () => (await import('./nftables.js')).nftables],
  ['ipset', async () => (await import('./ipset.js')).ipset],
  ['mirror', async () => (await import('./mirror.js')).mirror],
]);
