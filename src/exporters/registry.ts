import type { TargetExporter } from './target.js';
import { apache } from './targets/apache.js';
import { apacheVerdict } from './targets/apache-verdict.js';
import { awsWafv2 } from './targets/aws-wafv2.js';
import { awsWafv2Verdict } from './targets/aws-wafv2-verdict.js';
import { azureAppGateway, azureFrontDoor } from './targets/azure.js';
import { caddyVerdict } from './targets/caddy-verdict.js';
import { cloudArmor } from './targets/cloud-armor.js';
import { cloudflare } from './targets/cloudflare.js';
import { firewalld } from './targets/firewalld.js';
import { haproxyVerdict } from './targets/haproxy-verdict.js';
import { ipset } from './targets/ipset.js';
import { json } from './targets/json.js';
import { mirror } from './targets/mirror.js';
import { ncloudAcg } from './targets/ncloud-acg.js';
import { nftables } from './targets/nftables.js';
import { nginx } from './targets/nginx.js';
import { nginxVerdict } from './targets/nginx-verdict.js';
import { terraform } from './targets/terraform.js';
import { text } from './targets/text.js';

const BUILT_IN: TargetExporter[] = [
  json,
  nftables,
  ipset,
  mirror,
  text,
  nginx,
  nginxVerdict,
  apache,
  apacheVerdict,
  haproxyVerdict,
  caddyVerdict,
  firewalld,
  terraform,
  awsWafv2,
  awsWafv2Verdict,
  cloudflare,
  cloudArmor,
  azureAppGateway,
  azureFrontDoor,
  ncloudAcg,
];

/** The built-in exporters, by type. */
export const EXPORTERS: ReadonlyMap<string, TargetExporter> = new Map(
  BUILT_IN.map((exporter) => [exporter.type, exporter]),
);
