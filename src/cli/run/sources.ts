import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import { shown } from '../../base/net/url.js';
import { abbreviateList, quote, table } from '../../base/text.js';
import { CATALOGUE } from '../../catalogue/catalogue.js';
import { type Config, loadConfig } from '../../config/load.js';
import { hasRanges, isCrawler, type Proof, proofOf, type Source } from '../../sources/source.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

interface Row extends Omit<Source, 'agents' | 'proof' | 'urls'> {
  agents: string[];
  /** Null for a source that is no crawler. */
  proof: Proof | null;
  /** The agents of a complete source that are never fake. */
  partialAgents: string[];
  url: string | string[] | null;
  enabled: boolean;
}

export async function run(flags: GlobalFlags, names: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const rows = config.catalogue.map((source) => rowOf(source, config));
  const named = names.map((name) => {
    const row = rows.find((each) => each.name === name);
    if (!row) throw new UsageError(`there is no source ${quote(name)}; crawlgate sources lists them`);
    return row;
  });
  if (named.length > 0) printResult(flags, { sources: named }, () => named.flatMap(describeSettings));
  else printResult(flags, { sources: rows }, () => describeAll(rows));
  return EXIT.ok;
}

function rowOf(source: Source, config: Config): Row {
  const { name, operator, urls, ...rest } = source;
  const tokens = source.agents.map((agent) => (typeof agent === 'string' ? agent : agent.token));
  // A user's URL may hold a secret.
  const fitToShow = urls.map((url) => (CATALOGUE.get(name)?.urls.includes(url) ? url : shown(new URL(url))));
  const partial = config.agents.filter(({ sources, proof }) => sources.includes(name) && proof === 'partial');
  return {
    name,
    operator,
    // Masks count while a source is off, so one with nothing to download is only on by being named.
    enabled: hasRanges(source) ? config.sources.includes(source) : source !== CATALOGUE.get(name),
    url: fitToShow.length > 1 ? fitToShow : (fitToShow[0] ?? null),
    ...rest,
    agents: tokens,
    proof: isCrawler(source) ? proofOf(source) : null,
    partialAgents: source.proof === 'complete' ? partial.map(({ token }) => token) : [],
  };
}

function describeAll(rows: readonly Row[]): string[] {
  const cells = rows.map(({ name, enabled, operator, url, addresses, dnsMasks, proof, control, agents }) => [
    name,
    enabled ? 'on' : '',
    operator,
    control,
    [url || addresses ? 'ranges' : '', dnsMasks.length > 0 ? 'DNS' : ''].filter(Boolean).join(', '),
    proof ?? '',
    abbreviateList(agents, 2),
  ]);
  return [
    ...table([['Source', '', 'Operator', 'Control', 'Known by', 'Proof', 'Agents'], ...cells]),
    '',
    'Control is who decides what is requested: any customer can send requests from a source of "customers".',
    'Only complete proof can show a fake. DNS counts even while a source is off.',
    'For URLs, limits and what an entry rests on: crawlgate sources NAME',
  ];
}

function describeSettings({
  name,
  operator,
  basis,
  agents,
  partialAgents,
  proof,
  dnsMasks,
  networks,
  guard,
  ...rest
}: Row): string[] {
  const ofRanges = (rest.url || rest.addresses) && { ...rest, ...guard };
  const settings = Object.entries({
    operator,
    basis,
    agents,
    proof,
    partialAgents,
    dnsMasks,
    ...ofRanges,
    networks,
  }).map(([key, value]) => [key, [value ?? []].flat().join(', ')]);
  return [name, ...table(settings.filter(([, value]) => value)).map((line) => `  ${line}`)];
}
