import * as z from 'zod';
import { FAMILIES } from '../../base/ip/address.js';
import { parsePrefix } from '../../base/ip/prefix.js';
import { sameAddresses } from './addresses.js';
import { readPermanent, writePermanent } from './permanent.js';
import { readRunning, runningBackend, updateRunning } from './running.js';

const setSchema = z
  .object({
    name: z.string().regex(/^[a-z][a-z0-9_]{0,27}_v[46]$/),
    family: z.enum(FAMILIES),
    prefixes: z.array(z.string()).optional(),
  })
  .refine(
    ({ family, prefixes = [] }) =>
      prefixes.map(parsePrefix).every((prefix) => typeof prefix !== 'string' && prefix.family === family),
    'expected prefixes of its family',
  )
  .transform((set) => ({ ...set, prefixes: set.prefixes }));

/** All that the service can ask of root: to read its sets, to save their files, and to update the running ones. */
export const requestSchema = z.object({ action: z.enum(['read', 'save', 'update']), sets: z.array(setSchema) });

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
  for (const [index, set] of sets.entries()) {
    const loaded = running?.get(set.name);
    const filled = { ...set, prefixes: set.prefixes ?? permanent[index] ?? loaded ?? [] };
    if (action === 'save' && !sameAddresses(filled.prefixes, permanent[index])) writePermanent(filled);
    if (action === 'update' && loaded) await updateRunning(filled, loaded);
  }
  return { backend, sets: found };
}
