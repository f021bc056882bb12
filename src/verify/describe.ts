import type { RobotsHabit } from '../sources/agents.js';
import { oneLine } from '../text.js';
import type { DnsStep } from '../verdict/dns.js';
import { REASONS, turnOnLine } from '../verdict/reasons.js';
import type { VerifyResult } from './result.js';

const ROBOTS: Record<RobotsHabit, string> = {
  obeys: ', obeys robots.txt',
  'own-group': ', ignores the * group of robots.txt',
  ignores: ', ignores robots.txt',
};

/** The address, the verdict and the evidence on one line, and then each DNS step, indented. */
export function describeResult(result: VerifyResult): string {
  const { address, verdict, reason, source, prefix, operator, robots, network, sourcesOff, dns = [] } = result;
  let evidence = source
    ? `${source} ${prefix ?? 'by DNS'}: ${operator} ${result.class}${robots ? ROBOTS[robots] : ''}`
    : REASONS[reason];
  if (verdict === 'customer') evidence += '; anyone can send requests through it';
  if (sourcesOff) evidence += `; configure ${turnOnLine(sourcesOff)}`;
  if (network) evidence += `; the network is ${network}'s, and its customers use it too`;
  return `${address.padEnd(15)}  ${verdict.padEnd(8)}  ${evidence}${dns.map(describeStep).join('')}`;
}

function describeStep({ type, name, answers, error }: DnsStep): string {
  return `\n  ${type.padEnd(4)} ${oneLine(name)} -> ${error ?? (oneLine(answers.join(', '), 1000) || 'no record')}`;
}
