import { formatAddress } from '../../../src/base/ip/address.js';
import { parseRange } from '../../../src/base/ip/prefix.js';
import { merge } from '../../../src/base/ip/ranges.js';
import { AGENTS } from '../../../src/catalogue/agents.js';
import { Scanner } from '../../../src/tools/audit/scan/scanner.js';
import { unpackKind } from '../../../src/tools/audit/tally/kind.js';
import { CLIENT, cell, FIRST, KIND, REQUESTS } from '../../../src/tools/audit/tally/table.js';
import { listTop } from '../../../src/tools/audit/tally/top.js';
import { quickLaptop } from './in-process.js';

/** Audits one log by the sample ranges alone. `clients` has "ADDRESS VERDICT REQUESTS" for each. */
export async function audited(content: string[] | string | Uint8Array, ...flags: string[]) {
  const gate = quickLaptop();
  const result = await gate.json('audit', '--no-dns', ...flags, gate.save('접속 기록.log', content));
  return { ...result, clients: clientsOf(result.data) };
}

export const clientsOf = ({ clients }) => clients?.map((row) => `${row.address} ${row.verdict} ${row.requests}`);

/** Scans text in this process, written `chunk` bytes at a time. `rows` are the tally's, in the order of the lines. */
export function scanned(text: string, { format = undefined, proxies = [], chunk = 65_536 } = {}) {
  const rules = {
    agents: AGENTS,
    format,
    proxies: merge(proxies.map(parseRange)),
    since: -Infinity,
    until: Infinity,
    now: 0,
    robots: undefined,
    output: 'data' as const,
  };
  const scanner = new Scanner(rules, 0, () => ({
    index: 0,
    from: -Infinity,
    until: Infinity,
    genuine: new Map(),
    known: merge([]),
  }));
  const [reading, bytes] = [scanner.begin(0), Buffer.from(text, 'latin1')];
  for (let at = 0; at < bytes.length; at += chunk) scanner.blocks.write(bytes.subarray(at, at + chunk));
  scanner.blocks.end();
  const { tally } = scanner.counter;
  const rows = Array.from({ length: tally.table.size }, (_, row) => {
    const { claim, doubt, refusal } = unpackKind(cell(tally.table, row, KIND), AGENTS.length);
    const client = tally.clientOf(cell(tally.table, row, CLIENT));
    return {
      client: typeof client === 'string' ? client : formatAddress(client),
      claim: AGENTS[claim].token,
      doubt,
      refusal,
      requests: cell(tally.table, row, REQUESTS),
      time: cell(tally.table, row, FIRST),
      agents: listTop(tally.table.agents[row]),
      paths: listTop(tally.table.paths[row]),
    };
  });
  return { ...reading, rows };
}
