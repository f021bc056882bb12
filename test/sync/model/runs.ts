import fc from 'fast-check';
import { cleanUp } from '../../support/cleanup.js';

/** SEQUENCES=200 makes the long run, SEED another one, and REPLAY the `path` that a failure prints. */
export const SEQUENCES = Number(process.env.SEQUENCES ?? 3);

/** A step of a run. It acts on the world, and checks what must hold afterwards. */
export const step = (name: string, run) => ({ toString: () => name, run });

/** Takes worlds that `start` makes through random runs of these steps, and through `finish` at the end of each. */
export async function checkRuns(steps: fc.Arbitrary<unknown>[], start, finish = async (_world) => {}, length = 16) {
  const runs = fc.array(fc.oneof(...steps), { minLength: 1, maxLength: length, size: 'max' });
  const property = fc.asyncProperty(runs, async (run: ReturnType<typeof step>[]) => {
    try {
      const world = await start();
      for (const next of run) await next.run(world);
      await finish(world);
    } finally {
      await cleanUp();
    }
  });
  await fc.assert(property, {
    numRuns: SEQUENCES,
    seed: Number(process.env.SEED ?? 1),
    endOnFailure: true,
    path: process.env.REPLAY,
  });
}
