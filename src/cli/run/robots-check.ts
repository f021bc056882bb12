import { existsSync } from 'node:fs';
import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../../errors.js';
import { type Address, parseAddress, pathOf, webUrl } from '../../robots/address.js';
import { allAllowed, check, ENGINES, namesRobots } from '../../robots/check.js';
import { parseToken } from '../../robots/crawler.js';
import { readAddresses, readStart } from '../../robots/input.js';
import { MAX_BYTES } from '../../robots/parse.js';
import { jsonReport, textReport } from '../../robots/report.js';
import type { Site } from '../../robots/site.js';
import { quote } from '../../text.js';
import type { GlobalFlags } from '../command.js';
import { print, remark } from '../output.js';

export interface CheckFlags extends GlobalFlags {
  agent?: string[];
  url?: string[];
  urls?: string[];
}

export async function run(flags: CheckFlags, [target = '']: string[]): Promise<ExitCode> {
  const { agent = ENGINES, url = [], urls = [] } = flags;
  if ([target, ...urls].filter((path) => path === '-').length > 1) {
    throw new UsageError('standard input can be read only once; name a file for the other');
  }
  const site = webUrl(target);
  if (!site && /:\/\/|^[\w.-]+\.(kr|com|org|net|gov)(\/|$)/.test(target) && !existsSync(target)) {
    throw new UsageError(`${quote(target)} is neither a file nor a site's URL, such as https://www.example.go.kr`);
  }
  const agents = [...new Set(agent.map(parseToken))];
  let addresses = url.map((text) => parseAddress(text.trim()));
  for (const list of urls) addresses = addresses.concat(await readAddresses(list));
  if (addresses.length === 0) addresses = [parseAddress(site && !namesRobots(site) ? pathOf(site) : '/')];

  const source = site ? await fetchSite(site, addresses, flags) : await readStart(target, MAX_BYTES);
  const report = check(source, agents, addresses);
  for (const piece of flags.json ? jsonReport(report) : textReport(report)) print(piece);

  const reply = report.subject.site?.reply;
  if (typeof reply !== 'string') return allAllowed(report) ? EXIT.ok : EXIT.finding;
  // The fault may lie on this side, so it is a failure and no finding.
  remark(`crawlgate: cannot fetch robots.txt: ${reply}. The results hold only if crawlers get no reply either.`);
  return EXIT.failed;
}

async function fetchSite(site: URL, addresses: readonly Address[], flags: GlobalFlags): Promise<Site> {
  const foreign = addresses.find(({ origin }) => origin && origin !== site.origin);
  if (foreign) {
    throw new UsageError(
      `${site.origin}/robots.txt counts only for its own scheme, host and port; check ${foreign.origin} on its own`,
    );
  }
  const { network, download } = await loadConfig(flags);
  return (await import('../../robots/site.js')).visit(site, network, download.timeoutSeconds);
}
