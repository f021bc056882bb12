// doctor against real connections, on random rulesets. `unchecked` is allowed, and a wrong answer is not.
// RULESETS=300 tries more of them, and SEED others.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FIREWALL } from '../../support/firewall.js';
import { needs } from '../../support/needs.js';
import { RESET, randomRules, SOURCES } from './random-rules.js';
import { site } from './support.js';

needs(...FIREWALL, 'curl', 'sysctl');

const RULESETS = Number(process.env.RULESETS ?? 6);
const FIRST_SEED = Number(process.env.SEED ?? 0);

function randomFrom(seed: number) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

const host = (address: string) => (address.includes(':') ? `[${address}]` : address);

/** Tries the connections that a finding speaks of, and gives those that fare otherwise. */
async function refute(gate, { status, message }, addresses: string[]) {
  const [, from, to, port] = /connection from (\S+) .*? to (\S+) .*?port (\d+).* is dropped/.exec(message) ?? [];
  if (from) return (await gate.reaches(`${host(to)}:${port}`, from, '0.3')) ? [`${from} gets in`] : [];
  if (status === 'problem' || status === 'failed') return ['the rules can be read, and one admits the list'];
  if (status !== 'ok') return [];
  const tries = SOURCES.flatMap((source) =>
    message
      .split(' over IPv4')
      .at(source.includes(':') ? -1 : 0)
      .match(/ on ports? [\d, ]+/)[0]
      .match(/\d+/g)
      .map(async (port) => {
        const address = `${host(addresses[source.includes(':') ? 1 : 0])}:${port}`;
        return (await gate.reaches(address, source, '10')) ? [] : [`${source} does not reach ${address}`];
      }),
  );
  return (await Promise.all(tries)).flat();
}

test.each([
  { place: 'here', isBehind: false },
  { place: 'behind', isBehind: true },
])('doctor agrees with packets, with the site $place', { timeout: 60_000 * RULESETS }, async ({ isBehind }) => {
  const gate = await site(['nftables', 'ipset'], { here: !isBehind, behind: isBehind });
  await gate.client.sh(`sysctl -qw net.ipv6.ip_nonlocal_bind=1
    for range in 66.249.0.0/16 108.177.0.0/16 2001:4860::/32; do ip route add local $range dev lo; done`);
  // A late repeat of one ruleset's packet would tell the next one's neighbours of each other.
  for (const each of gate.hosts)
    await each.sh('sysctl -qw net.ipv4.tcp_synack_retries=0 net.ipv4.tcp_orphan_retries=1');
  const statuses: string[] = [];

  for (let seed = FIRST_SEED + Number(isBehind); seed < FIRST_SEED + RULESETS; seed += 2) {
    const { type, script, addresses } = randomRules(
      randomFrom(seed),
      isBehind,
      join(gate.stateDir, 'out/nftables/sets.nft'),
    );
    gate.configure({ exporters: [{ type, apply: true }] });
    const check = async (stage: string) => {
      const findings = (await gate.findings()).filter(({ check }) => check === `${type} rules`);
      for (const finding of findings) {
        await Promise.all(gate.hosts.map((each) => each.sh('ip neighbour flush all')));
        expect
          .soft(await refute(gate, finding, addresses), `seed ${seed}, ${stage}: ${finding.message}\n${script}`)
          .toEqual([]);
      }
      return findings;
    };
    await gate.host.exec(['sh', '-c', RESET]);
    await gate.host.sh(script);
    const findings = await check('as loaded');
    statuses.push(findings[0].status);

    const problems = findings.filter(({ status }) => status === 'problem');
    const fixes = problems.flatMap(({ fix }) => fix.split('\n'));
    if (fixes.length === 0 || !fixes.every((fix) => /^(Your ruleset needs .*)?Run this/.test(fix))) continue;
    await gate.apply(fixes);
    const left = (await check('with the fix')).map(({ message }) => message);
    expect
      .soft(
        problems.filter(({ message }) => left.includes(message)),
        `seed ${seed}: ${fixes}\n${script}`,
      )
      .toEqual([]);
  }
  console.info(statuses.join(' '));
  expect(statuses.filter((status) => status === 'ok' || status === 'problem').length).toBeGreaterThan(
    statuses.length / 2,
  );
});
