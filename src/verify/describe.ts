import type { RobotsHabit } from '../sources/agents.js';
import type { Source } from '../sources/catalogue.js';
import { oneLine } from '../text.js';
import type { DnsStep } from '../verdict/dns.js';
import { classOf } from '../verdict/operators.js';
import { REASONS } from '../verdict/reasons.js';
import type { Answer } from './verify.js';

const ROBOTS: Record<RobotsHabit, string> = {
  obeys: ', obeys robots.txt',
  'own-group': ', ignores the * group of robots.txt',
  ignores: ', ignores robots.txt',
};

/** The address, the verdict and the evidence on one line, and then each DNS step, indented. */
export function describeAnswer({ address, finding, steps }: Answer): string {
  const { verdict, reason, source, prefix, network } = finding;
  let evidence = source ? `${source.name} ${prefix?.cidr ?? 'by DNS'}: ${describeClass(source)}` : REASONS[reason];
  if (verdict === 'customer') evidence += '; anyone can send requests through it';
  if (network) evidence += `; the network is ${network}'s, and its customers use it too`;
  return `${address.padEnd(15)}  ${verdict.padEnd(8)}  ${evidence}${steps ? steps.map(describeStep).join('') : ''}`;
}

function describeClass(source: Source): string {
  const { name, robots } = classOf(source);
  return `${source.operator} ${name}${robots ? ROBOTS[robots] : ''}`;
}

function describeStep({ type, name, answers, error }: DnsStep): string {
  return `\n  ${type.padEnd(4)} ${oneLine(name)} -> ${error ?? (oneLine(answers.join(', '), 1000) || 'no record')}`;
}

export function answerJson({ address, finding, steps }: Answer): object {
  const { verdict, reason, source, prefix, network } = finding;
  const kind = source && classOf(source);
  return {
    address,
    verdict,
    source: source?.name ?? null,
    reason,
    prefix: prefix?.cidr,
    operator: source?.operator,
    class: kind?.name,
    robots: kind?.robots,
    network,
    dns: steps,
  };
}
