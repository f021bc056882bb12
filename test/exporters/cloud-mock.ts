import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { namespace, until } from '../support/host.js';

export const MOCK = 'http://127.0.0.1:5002';

/**
 * A host with no route out, and a JSON API on its loopback for a cloud's real client.
 * `reply(method, url, body, store, headers)` runs there as text, so it can use nothing but its arguments.
 */
export async function cloudMock(initial: object, reply: (...request) => unknown) {
  const file = join(tempDir(), 'store.json');
  writeFileSync(file, JSON.stringify({ ...initial, writes: [] }));
  const host = await namespace();
  const server = `
    const store = require(${JSON.stringify(file)});
    require('node:http').createServer(async (request, response) => {
      const body = await require('node:stream/consumers').text(request);
      const url = new URL(request.url, '${MOCK}');
      const json = JSON.stringify((${reply})(request.method, url, /^[[{]/.test(body) && JSON.parse(body), store, request.headers));
      require('node:fs').writeFileSync(${JSON.stringify(file)}, JSON.stringify(store));
      response.writeHead(200, { 'content-type': 'application/json' }).end(json);
    }).listen(5002, '127.0.0.1', () => console.log('ready'));`;
  const { output } = host.start([process.execPath, '-e', server]);
  await until(() => output().includes('ready'));
  return { host, store: () => JSON.parse(readFileSync(file, 'utf8')) };
}
