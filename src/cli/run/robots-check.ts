import { existsSync } from 'node:fs';
import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import { quote } from '../../base/text.js';
import { allAllowed, check, ENGINES, namesRobots } from '../../tools/robots/check.js';
import { readStart, readUrls } from '../../tools/robots/input.js';
import { MAX_BYTES } from '../../tools/robots/parse.js';
import { parseToken } from '../../tools/robots/policy.js';
import { jsonReport, textReport } from '../../tools/robots/report.js';
import type { Site } from '../../tools/robots/site.js';
import { type CheckedUrl, parseUrl, pathOf, webUrl } from '../../tools/robots/url.js';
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
  let checked = url.map((text) => parseUrl(text.trim()));
  for (const list of urls) checked = checked.concat(await readUrls(list));
  if (checked.length === 0) checked = [parseUrl(site && !namesRobots(site) ? pathOf(site) : '/')];

  const source = site ? await loadSite(site, checked, flags) : await readStart(target, MAX_BYTES);
  const report = check(source, agents, checked);
  for (const piece of flags.json ? jsonReport(report) : textReport(report)) print(piece);

  const reply = report.file.site?.reply;
  if (typeof reply !== 'string') return allAllowed(report) ? EXIT.ok : EXIT.finding;
  // The fault may lie on this side, so it is a failure and no finding.
  remark(`crawlgate: cannot fetch robots.txt: ${reply}. The results hold only if crawlers get no reply either.`);
  return EXIT.failed;
}

async function loadSite(site: URL, checked: readonly CheckedUrl[], flags: GlobalFlags): Promise<Site> {
  const foreign = checked.find(({ origin }) => origin && origin !== site.origin);
  if (foreign) {
    throw new UsageError(
      `${site.origin}/robots.txt counts only for its own scheme, host and port; check ${foreign.origin} on its own`,
    );
  }
  // A local file needs neither the configuration nor HTTP, and loading them would double the time of its check.
  const [{ loadConfig }, { fetchSite }] = await Promise.all([
    import('../../config/load.js'),
    import('../../tools/robots/site.js'),
  ]);
  const { network, download } = await loadConfig(flags);
  return fetchSite(site, network, download.timeoutSeconds);
}
