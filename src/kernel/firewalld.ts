import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { codeOf, UnreadableError } from '../base/errors.js';
import { abbreviateList } from '../base/text.js';
import { sameAddresses } from './firewalld/addresses.js';
import { type Answer, answer, type Request } from './firewalld/request.js';
import { readSettled } from './firewalld/settle.js';
import * as ipset from './ipset.js';
import * as nft from './nft.js';
import type { LiveReading, NamedSet } from './sets.js';

const SOCKET = '/run/crawlgate-firewalld.sock';
const TIMEOUT_SECONDS = 120;
const TABLE = 'inet firewalld';

type Entries = readonly string[] | undefined;

/** firewalld has each set three times, and any copy can drift. Undefined stands for one that is missing. */
interface Copies {
  set: NamedSet;
  permanent: Entries;
  running: Entries;
  kernel: Entries;
}

interface Reading {
  /** Undefined while firewalld is stopped. Only the files count then. */
  backend: string | undefined;
  /** firewalld runs, but its table or one of its sets has left the kernel. */
  isGone: boolean;
  copies: Copies[];
}

/** Root does the work itself. The service asks the helper, which has the rights that the service lacks. */
async function ask(request: Request): Promise<Answer> {
  if (process.getuid?.() === 0) return answer(request);
  const socket = connect({ path: SOCKET, signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000) });
  const reply = (await json(socket.end(JSON.stringify(request))).catch((error: unknown) => {
    if (codeOf(error) === 'EACCES' || codeOf(error) === 'ENOENT')
      throw new UnreadableError(
        'firewalld can be read only by root, or by the service through crawlgate-firewalld.socket',
      );
    throw new Error('the helper for firewalld gave no answer; see: sudo journalctl -u crawlgate-firewalld');
  })) as Answer | { error: string };
  if ('error' in reply) throw new Error(reply.error);
  return reply;
}

async function readOnce(sets: readonly NamedSet[]): Promise<Reading> {
  const names = sets.map(({ name, family }) => ({ name, family, prefixes: undefined }));
  const { backend, sets: found } = await ask({ action: 'read', sets: names });
  const live = backend ? await (backend === 'nftables' ? nft.readSets(TABLE, sets) : ipset.readSets(sets)) : undefined;
  const copies = sets.map((set, index) => {
    const { permanent, running } = found[index] ?? {};
    return { set, permanent, running, kernel: live?.sets.get(set.name) };
  });
  const isGone = live?.alsoLost !== undefined || copies.some(({ running, kernel }) => running && !kernel);
  return { backend, isGone, copies };
}

function isAltered({ running, kernel }: Copies): boolean {
  return running !== undefined && !sameAddresses(kernel, running);
}

function read(sets: readonly NamedSet[]): Promise<Reading> {
  return readSettled(
    () => readOnce(sets),
    ({ isGone, copies }) => !isGone && !copies.some(isAltered),
  );
}

/** Gives, of each set's copies, one that is wrong if any is. A set with a missing copy counts as missing. */
export async function readSets(sets: readonly NamedSet[]): Promise<LiveReading> {
  const { backend, copies } = await read(sets);
  const readings = copies.flatMap(({ set, permanent, running, kernel }): [string, readonly string[]][] => {
    const entries = backend ? [kernel, running, permanent] : [permanent];
    const wrong = entries.find((copy) => set.prefixes && !sameAddresses(copy, set.prefixes));
    return entries.includes(undefined) ? [] : [[set.name, wrong ?? entries[0] ?? []]];
  });
  return { sets: new Map(readings) };
}

/** It never reloads or restarts firewalld, which would lose the operator's unsaved settings, such as a way in by SSH. */
export async function applyChanges(changes: readonly NamedSet[]): Promise<void> {
  const { backend, isGone, copies } = await read(changes);
  const sets = changes.map(({ name, family, prefixes }) => ({ name, family, prefixes: prefixes && [...prefixes] }));
  // The files come first, so that a reload or a restart finds them current whatever fails here.
  await ask({ action: 'save', sets });
  if (!backend) return;
  if (isGone)
    throw new Error('firewalld runs, but its rules are gone from the kernel. Run: sudo systemctl restart firewalld');
  await repairKernel(backend, copies.filter(isAltered));
  await ask({ action: 'update', sets });
  const unloaded = copies.filter(({ running }) => !running).map(({ set }) => set.name);
  if (unloaded.length === 0) return;
  throw new Error(
    `a reload of firewalld is due, to load ${abbreviateList(unloaded)}. It drops what was set without --permanent, ` +
      'so save what you need, then run: sudo firewall-cmd --reload',
  );
}

/** Gives the kernel what firewalld takes it to hold. firewalld's only way to do that is to empty the set first. */
async function repairKernel(backend: string, altered: readonly Copies[]): Promise<void> {
  if (altered.length === 0) return;
  const changes = altered.map(({ set, running, kernel }) => ({ ...set, prefixes: running, found: kernel }));
  await (backend === 'nftables' ? nft.applyChanges(TABLE, changes) : ipset.applyChanges(changes));
}
