import { expect } from 'vitest';
import { firewall, webServer, wire } from '../../support/firewall.js';

export const [CRAWLER, CRAWLER_V6, STRANGER] = ['66.249.20.1', '2001:4860:4801:2::1', '203.0.113.9'];

/** A gateway with filled sets. The internet is on link1. With `behind`, a web server is at 10.0.2.2 on link2. */
export async function site(types: string[], { here = true, behind = false } = {}) {
  const gate = await firewall(types);
  const [client, , , server] = await Promise.all([
    wire(gate.host, 1, [CRAWLER, CRAWLER_V6, STRANGER]),
    gate.run(),
    here && webServer(gate.host),
    behind && wire(gate.host, 2).then(async (peer) => webServer(peer).then(() => peer)),
  ]);
  await gate.host.sh('ip route add default via 10.0.1.2; ip route add default via fd00:1::2');
  const findings = async () => (await gate.json('doctor')).data.findings;
  const reaches = async (to: string, from: string, seconds: string) =>
    (await client.exec(['curl', '-m', seconds, '--interface', from, `http://${to}/`])).stdout === 'ok';
  return {
    ...gate,
    client,
    hosts: [gate.host, client, server].filter(Boolean),
    reaches,
    findings,
    /** What doctor says of the rules: as text with a line a finding, and the fixes. */
    async rules() {
      const found = (await findings()).filter(({ check }) => check.endsWith(' rules'));
      const fixes = found.filter(({ status }) => status === 'problem').flatMap(({ fix }) => fix.split('\n'));
      return { text: found.map(({ status, message }) => `${status}: ${message}`).join('\n'), fixes };
    },
    /** Runs the commands that end these fixes. */
    apply: (fixes: string[]) =>
      gate.host.sh(
        fixes
          .map((fix) =>
            /: (?:sudo )?((?:nft |ip6?tables|firewall-cmd|ip |sysctl).*)/.exec(fix)[1].replaceAll('sudo ', ''),
          )
          .join('\n'),
      ),
    expectOpen: async (to = '10.0.1.1', from = CRAWLER) =>
      expect(await reaches(to, from, '15'), `${to} is open`).toBe(true),
    expectShut: async (to = '10.0.1.1', from = CRAWLER) =>
      expect(await reaches(to, from, '0.2'), `${to} is shut`).toBe(false),
  };
}
