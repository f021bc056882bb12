import * as z from 'zod';
import { FAMILIES } from '../../base/ip/address.js';
import { parsePrefix } from '../../base/ip/prefix.js';
import { sameAddresses } from './addresses.js';
import { readPermanent, writePermanent } from './permanent.js';
import { reloadIfSafe } from './rules.js';
import { readRunning, refill, runningBackend, updateRunning } from './running.js';

const setSchema = z
  .object({
    name: z.string().regex(/^[a-z][a-z0-9_]{0,27}_v[46]$/),
    family: z.enum(FAMILIES),
    prefixes: z.array(z.string()).optional(),
    /** How the kernel's set differs from what firewalld takes it to hold. */
    kernel: z.enum(['altered', 'gone']).optional(),
  })
  .refine(
    ({ family, prefixes = [] }) =>
      prefixes.map(parsePrefix).every((prefix) => typeof prefix !== 'string' && prefix.family === family),
    'expected prefixes of its family',
  )
  .transform((set) => ({ ...set, prefixes: set.prefixes }));

/** All that the service can ask of root. */
export const requestSchema = z.object({ action: z.enum(['read', 'apply']), sets: z.array(setSchema) });

export type Request = z.output<typeof requestSchema>;

export interface Answer {
  /** Undefined while firewalld is stopped, as it is when `restore` runs at boot. Only the files count then. */
  backend: string | undefined;
  /** What was there before the request, in its order. A set that does not exist has no entries. */
  sets: { permanent: string[] | undefined; running: string[] | undefined }[];
}

/** Needs root. */
export async function answer({ action, sets }: Request): Promise<Answer> {
  const permanent = sets.map(({ name }) => readPermanent(name));
  const backend = await runningBackend();
  const running = backend ? await readRunning(sets) : undefined;
  const found = sets.map(({ name }, index) => ({ permanent: permanent[index], running: running?.get(name) }));
  if (action === 'read') return { backend, sets: found };

  const filled = sets.map((set, index) => ({
    ...set,
    prefixes: set.prefixes ?? permanent[index] ?? running?.get(set.name) ?? [],
  }));
  for (const [index, set] of filled.entries()) {
    if (!sameAddresses(set.prefixes, permanent[index])) writePermanent(set);
  }
  if (running) {
    // A reload of an old firewalld fails halfway then, and leaves the host dropping every new connection.
    if (sets.some(({ kernel }) => kernel === 'gone'))
      throw new Error('firewalld runs, but its rules are gone from the kernel. Run: sudo systemctl restart firewalld');
    const loaded = filled.filter(({ name }) => running.has(name));
    for (const set of loaded) {
      if (set.kernel === 'altered') await refill(set.name, set.prefixes);
      else await updateRunning(set, running.get(set.name) ?? []);
    }
    if (loaded.length < sets.length) await reloadIfSafe();
  }
  return { backend, sets: found };
}
