import { laptop } from '../verify/support.js';

/** Audits one log by the sample ranges alone. `clients` has "ADDRESS VERDICT REQUESTS" for each. */
export async function audited(content: string[] | string | Uint8Array, ...flags: string[]) {
  const gate = laptop();
  const result = await gate.json('audit', '--no-dns', ...flags, gate.save('접속 기록.log', content));
  return { ...result, clients: clientsOf(result.data) };
}

export const clientsOf = ({ clients }) => clients?.map((row) => `${row.address} ${row.verdict} ${row.requests}`);
