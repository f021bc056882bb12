// Usage: npm run bench [-- NAME...]. Each NAME.bench.ts exports `needs` and a default function.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { cleanUp } from '../../test/support/cleanup.js';
import { lacking } from '../../test/support/machine.js';

// It adds tens of milliseconds to every start of Node.
delete process.env.NODE_EXTRA_CA_CERTS;

const all = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) {
  const { needs = [], default: run } = await import(`./${name}.bench.js`);
  const missing = lacking(needs);
  if (missing.length > 0) console.log(`\n${name}: skipped, needs ${missing.join(', ')}`);
  else await run().finally(cleanUp);
}
