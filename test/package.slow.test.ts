import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempDir } from './support/cleanup.js';
import { SAMPLE, writeFeeds } from './support/feeds.js';
import { local } from './support/host.js';
import { ROOT } from './support/machine.js';
import { needs } from './support/needs.js';

needs('git', 'npm');

/** As in a user's shell: nothing of the `npm test` that started us. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
  ),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};
const sh = (cwd, script) => local.sh(script, { cwd, env, extendEnv: false });

/** A repository with this checkout's files, and nothing built or installed. Packing here would rebuild `dist`. */
async function freshRepository() {
  const dir = tempDir();
  for (const path of (await sh(ROOT, 'git ls-files -co --exclude-standard')).split('\n')) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(dir, path));
  }
  await sh(dir, 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.org commit -qm test');
  return dir;
}

const ORIGINS = {
  'npm pack': async (repository) => join(repository, (await sh(repository, 'npm pack --silent')).split('\n').at(-1)),
  'a git URL': async (repository) => `git+file://${repository}`,
};

const TYPED = `
import { type AllowList, allPrefixes, defineExporter, lines, z } from 'crawlgate';

export default defineExporter({
  type: 'typed',
  options: z.object({ count: z.int().default(2) }),
  render(lists, options) {
    // @ts-expect-error The options have the schema's type.
    const _: string = options.count;
    return { 'head.txt': lines(allPrefixes(lists[0] as AllowList).slice(0, options.count)) };
  },
});
`;

const SERVICE = `
import { openVerifier, type Verdict } from 'crawlgate';

const verifier = await openVerifier({ config: 'config.yaml', dns: false });
const result = await verifier.verify({ address: '66.249.1.1', agent: 'Googlebot/2.1' });
const verdict: Verdict | undefined = result?.verdict;
// @ts-expect-error There is no result without a claim.
console.log(verdict, result.source);
`;

describe.each(Object.keys(ORIGINS))('installed from %s', { timeout: 300_000 }, (origin) => {
  test('the command syncs, and plug-ins and a service type-check and run', async () => {
    const dir = tempDir();
    const read = (path) => readFileSync(join(dir, path), 'utf8');
    writeFileSync(join(dir, 'package.json'), '{}');
    writeFeeds(join(dir, 'feeds'), SAMPLE);
    await sh(dir, `npm install ${await ORIGINS[origin](await freshRepository())}`);
    expect(readdirSync(join(dir, 'node_modules/crawlgate'))).toEqual(expect.arrayContaining(['docs', 'systemd']));

    await sh(dir, 'node_modules/.bin/crawlgate sync --from feeds --state-dir state');
    expect(JSON.parse(read('state/out/json/ranges.json')).lists.google_crawlers.ipv4).toHaveLength(80);

    copyFileSync(join(dir, 'node_modules/crawlgate/examples/squid.mjs'), join(dir, 'squid.mjs'));
    writeFileSync(join(dir, 'typed.mts'), TYPED);
    writeFileSync(join(dir, 'service.mts'), SERVICE);
    const flags = '--strict --module nodenext --allowJs --checkJs --outDir built';
    await sh(dir, `${ROOT}/node_modules/.bin/tsc ${flags} typed.mts service.mts squid.mjs`);

    const example = 'node_modules/crawlgate/examples/squid.mjs';
    writeFileSync(
      join(dir, 'config.yaml'),
      `stateDir: state\nexporters: [{ module: ${example}, aclPrefix: x_ }, { module: built/typed.mjs }]`,
    );
    await sh(dir, 'node_modules/.bin/crawlgate sync --config config.yaml --from feeds --state-dir state');
    expect(read('state/out/squid/google_crawlers.squid.conf')).toContain('\nacl x_google_crawlers src 66.249.0.0/27\n');
    expect(read('state/out/typed/head.txt')).toBe('66.249.0.0/27\n66.249.1.0/27\n');
    expect(await sh(dir, 'node built/service.mjs')).toBe('genuine common-crawlers');
  });
});
