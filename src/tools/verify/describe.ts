import { type Address, formatAddress } from '../../base/ip/address.js';
import { oneLine } from '../../base/text.js';
import type { RobotsHabit } from '../../catalogue/agents.js';
import { isCrawler, type Source } from '../../sources/source.js';
import type { DnsStep } from '../../verdict/dns.js';
import { classOf } from '../../verdict/operators.js';
import { REASONS, turnOnLine } from '../../verdict/reasons.js';
import type { Judgement, Question, Reason } from '../../verdict/verdict.js';
import { resultOf } from './result.js';

const ROBOTS: Record<RobotsHabit, string> = {
  obeys: ', obeys robots.txt',
  'own-group': ', ignores the * group of robots.txt',
  ignores: ', ignores robots.txt',
};

/** With no claim, these need a word on which operator is meant. */
const ABOUT_PROOF: readonly Reason[] = ['dns-needed', 'partial-proof', 'no-proof'];

/**
 * Writes results for one claim and period, as text or as JSON. All but the address is the same for every address in
 * one published prefix, and for every stranger, so it is written once for each.
 */
export function resultWriter(
  json: boolean,
  { claim, period }: Omit<Question, 'address'>,
): (address: Address, judgement: Judgement) => string {
  // With no claim, a fake may be the crawler of an operator whose source is off, so its line says who was checked.
  const operators = new Set(
    period.sources.flatMap(({ source, feeds }) => (feeds.length > 0 && isCrawler(source) ? source.operator : [])),
  );
  const scope = claim ? '' : ` (checked: ${[...operators].join(', ')})`;
  const endings = new WeakMap<object, string>();
  return (address, judgement) => {
    const text = formatAddress(address);
    const start = json ? `{"address":"${text}"` : text.padEnd(15);
    const key = judgement.steps ? judgement : (judgement.prefix ?? judgement);
    let ending = endings.get(key);
    if (ending === undefined) {
      ending = json ? JSON.stringify(resultOf(address, judgement)).slice(start.length) : describe(judgement, scope);
      endings.set(key, ending);
    }
    return start + ending;
  };
}

/** The verdict and the evidence on one line, and then each DNS step, indented. */
function describe(judgement: Judgement, scope: string): string {
  const { verdict, reason, source, prefix, network, sourcesOff, steps = [] } = judgement;
  let evidence = source ? `${source.name} ${prefix?.cidr ?? 'by DNS'}: ${describeClass(source)}` : REASONS[reason];
  if (verdict === 'fake') evidence += scope;
  if (scope && ABOUT_PROOF.includes(reason)) evidence = `in a crawler's usual networks; ${evidence}`;
  if (verdict === 'customer') evidence += '; anyone can send requests through it';
  if (sourcesOff) evidence += `; configure ${turnOnLine(sourcesOff)}`;
  if (network) evidence += `; the network is ${network}'s, and its customers use it too`;
  return ['  ', verdict.padEnd(10), evidence, ...steps.map(describeStep)].join('');
}

function describeClass(source: Source): string {
  const { name, robots } = classOf(source);
  return `${source.operator} ${name}${robots ? ROBOTS[robots] : ''}`;
}

function describeStep({ type, name, answers, error }: DnsStep): string {
  return `\n  ${type.padEnd(4)} ${oneLine(name)} -> ${error ?? (oneLine(answers.join(', '), 1000) || 'no record')}`;
}
