import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { later } from '../../support/cleanup.js';

/** Google's own: its reverse and forward names are known for 66.249.66.0/24. */
function answerTo(name: string) {
  const reverse = /^(\d+)\.66\.249\.66\.in-addr\.arpa$/.exec(name);
  const labels = reverse ? [`crawl-66-249-66-${reverse[1]}`, 'googlebot', 'com', ''] : undefined;
  if (labels) return Buffer.concat(labels.map((label) => Buffer.from([label.length, ...Buffer.from(label)])));
  const forward = /^crawl-66-249-66-(\d+)\.googlebot\.com$/.exec(name);
  return forward ? Buffer.from([66, 249, 66, Number(forward[1])]) : undefined;
}

/** A DNS server on loopback that a test can make deny every name, or fall silent after so many more replies. `code` is that of a denial. */
export async function nameServer() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  later(() => socket.close());
  const server = {
    address: `127.0.0.1:${socket.address().port}`,
    denies: false,
    code: 3,
    repliesLeft: Infinity,
    queries: 0,
  };
  socket.on('message', (query, peer) => {
    server.queries++;
    if (server.repliesLeft-- <= 0) return;
    const labels: string[] = [];
    let at = 12;
    for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
    const data = server.denies ? undefined : answerTo(labels.join('.').toLowerCase());
    const header = [query[0], query[1], 0x81, data ? 0x80 : 0x80 + server.code, 0, 1, 0, data ? 1 : 0, 0, 0, 0, 0];
    const record = data ? [0xc0, 12, ...query.subarray(at + 1, at + 5), 0, 0, 0, 0, 0, data.length, ...data] : [];
    socket.send(Buffer.from([...header, ...query.subarray(12, at + 5), ...record]), peer.port, peer.address);
  });
  return server;
}
