import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { later } from './cleanup.js';
import { type Host, until } from './host.js';

export async function listen(server: Pick<Server, 'listen' | 'close' | 'address' | 'on'>) {
  const sockets = new Set<{ destroy(): void }>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  later(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** An HTTP server on loopback; gives its URL. */
export async function serve(handler: RequestListener) {
  return `http://127.0.0.1:${await listen(createServer(handler))}`;
}

/** A loopback port that nothing listens on. */
export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Collects what is posted to it. Set `status` to make it fail. */
export async function webhook() {
  const hook = { url: '', status: 200, received: [] };
  const base = await serve(async (request, response) => {
    const body = await text(request);
    if (hook.status === 200) hook.received.push(body ? JSON.parse(body) : request.url);
    response.writeHead(hook.status).end();
  });
  hook.url = `${base}/hook/s3cret-token`;
  return hook;
}

const FOLDER_SERVER = `
  const { readFile } = require('node:fs');
  require('node:http')
    .createServer((request, response) =>
      readFile(process.argv[1] + request.url, (error, body) =>
        response.writeHead(error ? 404 : 200, { 'content-length': body?.length ?? 0 }).end(body)))
    .listen(0, '127.0.0.1', function () { console.log(this.address().port); });`;

/** Serves a folder on a host's own loopback; gives its URL. */
export async function serveFolder(host: Host, dir: string) {
  const { output } = host.start([process.execPath, '-e', FOLDER_SERVER, dir]);
  return `http://127.0.0.1:${await until(() => /^(\d+)\n/.exec(output())?.[1])}`;
}
