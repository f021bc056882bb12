// The program of crawlgate-firewalld.service. It answers one request a connection, on the socket that systemd hands it.
import { createServer, type Socket } from 'node:net';
import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.js';
import { MIB } from '../../base/system/files.js';
import { readBounded } from '../../base/system/stream.js';
import { answer, requestSchema } from './request.js';

const SYSTEMD_SOCKET = 3;
const inTurn = pLimit(1);

async function serve(socket: Socket): Promise<void> {
  // A caller that has gone needs no answer.
  socket.on('error', () => {});
  try {
    const { bytes } = await readBounded(socket.iterator({ destroyOnReturn: false }), 16 * MIB);
    const { data: request } = requestSchema.safeParse(JSON.parse(bytes.toString()));
    if (!request) throw new Error("the request names something other than a list's sets and prefixes");
    socket.end(JSON.stringify(await inTurn(() => answer(request))));
  } catch (error) {
    socket.end(JSON.stringify({ error: messageOf(error) }));
    socket.resume();
    // The next request starts a new process, whose sandbox sees a firewalld that was installed meanwhile.
    server.close();
  }
}

const server = createServer({ allowHalfOpen: true }, serve).listen({ fd: SYSTEMD_SOCKET });
// An update in progress ends first, and removes its temporary rules.
process.on('SIGTERM', () => server.close());
