import type { Exporter } from './exporter.js';

/** The built-in exporters. Each is loaded only when the configuration names it. */
export const EXPORTERS: ReadonlyMap<string, () => Promise<Exporter>> = new Map<string, () => Promise<Exporter>>([
  ['json', async () => (await import('./json.js')).json],
  ['nftables', async () => (await import('./nftables.js')).nftables],
  ['ipset', async () => (await import('./ipset.js')).ipset],
  ['mirror', async () => (await import('./mirror.js')).mirror],
  ['text', async () => (await import('./text.js')).text],
  ['nginx', async () => (await import('./nginx.js')).nginx],
  ['apache', async () => (await import('./apache.js')).apache],
  ['firewalld', async () => (await import('./firewalld.js')).firewalld],
  ['terraform', async () => (await import('./terraform.js')).terraform],
  ['aws-wafv2', async () => (await import('./aws-wafv2.js')).awsWafv2],
  ['cloudflare', async () => (await import('./cloudflare.js')).cloudflare],
  ['cloud-armor', async () => (await import('./cloud-armor.js')).cloudArmor],
  ['azure-app-gateway', async () => (await import('./azure.js')).azureAppGateway],
  ['azure-front-door', async () => (await import('./azure.js')).azureFrontDoor],
  ['ncloud-acg', async () => (await import('./ncloud-acg.js')).ncloudAcg],
]);
