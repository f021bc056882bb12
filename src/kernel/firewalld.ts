import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { codeOf, UnreadableError } from '../base/errors.js';
import { sameAddresses } from './firewalld/addresses.js';
import { type Answer, answer, type Request } from './firewalld/request.js';
import * as ipset from './ipset.js';
import * as nft from './nft.js';
import type { LiveReading, NamedSet } from './sets.js';

const SOCKET = '/run/crawlgate-firewalld.sock';
const TIMEOUT_SECONDS = 120;

type Entries = readonly string[] | undefined;

/** firewalld has each set three times: in a file, in its memory and in the kernel. Any of them can drift. */
interface Copies {
  set: NamedSet;
  /** Only the file's while firewalld is stopped. Undefined stands for a copy that is missing. */
  entries: Entries[];
  kernel?: 'altered' | 'gone';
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

async function readCopies(sets: readonly NamedSet[]): Promise<Copies[]> {
  const names = sets.map(({ name, family }) => ({ name, family, prefixes: undefined }));
  const { backend, sets: found } = await ask({ action: 'read', sets: names });
  if (!backend) return sets.map((set, index) => ({ set, entries: [found[index]?.permanent] }));
  const kernel = await (backend === 'nftables' ? nft.readSets('inet firewalld', sets) : ipset.readSets(sets));
  return sets.map((set, index) => {
    const { running, permanent } = found[index] ?? {};
    const held = kernel.sets.get(set.name);
    const differs = kernel.alsoLost !== undefined || (running && !sameAddresses(held, running));
    return { set, entries: [held, running, permanent], ...(differs && { kernel: held ? 'altered' : 'gone' }) };
  });
}

/** A reload takes the kernel's sets away for a moment. firewalld answers the second read only once it is done. */
async function readSettled(sets: readonly NamedSet[]): Promise<Copies[]> {
  const first = await readCopies(sets).catch(() => undefined);
  return first?.every(({ kernel }) => !kernel) ? first : readCopies(sets);
}

/** Gives, of each set's copies, one that is wrong if any is. A set with a missing copy counts as missing. */
export async function readSets(sets: readonly NamedSet[]): Promise<LiveReading> {
  const readings = (await readSettled(sets)).flatMap(({ set, entries }): [string, readonly string[]][] => {
    const wrong = entries.find((copy) => set.prefixes && !sameAddresses(copy, set.prefixes));
    return entries.includes(undefined) ? [] : [[set.name, wrong ?? entries[0] ?? []]];
  });
  return { sets: new Map(readings) };
}

export async function applyChanges(changes: readonly NamedSet[]): Promise<void> {
  const sets = (await readSettled(changes)).map(({ set: { name, family, prefixes }, kernel }) => ({
    name,
    family,
    prefixes: prefixes && [...prefixes],
    kernel,
  }));
  await ask({ action: 'apply', sets });
}
