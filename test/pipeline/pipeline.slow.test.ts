import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { AWS_NEEDS, awsHost } from '../exporters/aws.js';
import { tempDir } from '../support/cleanup.js';
import { SAMPLE, writeFeeds } from '../support/feeds.js';
import { namespace, until } from '../support/host.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';

const PIPELINE = join(ROOT, 'examples/pipeline');

/** IPv4 alone makes one IP set, and so half as many calls of the slow CLI. */
const [COMMON, SPECIAL] = ['common-crawlers', 'special-crawlers'].map((name) =>
  SAMPLE[name].filter((cidr) => cidr.includes('.')),
);

/** A bare repository that holds the example, and AWS, on a host with no route out. */
async function pipeline() {
  const { host, env: awsEnv, ipSet } = await awsHost();
  const [origin, feeds, bin, seed] = [tempDir(), tempDir(), tempDir(), tempDir()];
  const env = { ...awsEnv, PATH: `${bin}:${awsEnv.PATH}` };
  const git = (cwd, args) =>
    host.sh(`git -c user.name=test -c user.email=test@localhost ${args}`, { cwd, env, extendEnv: false });
  const checkout = async () => {
    const dir = tempDir();
    await git(dir, `clone -q --depth 1 file://${origin} .`);
    return dir;
  };
  const configure = async (dir, lines) => {
    appendFileSync(join(dir, 'crawlgate/pipeline/config.yaml'), lines);
    await git(dir, 'add -A');
    await git(dir, 'commit -qm Configure');
    await git(dir, `push -q ${origin} main`);
  };
  await git(origin, 'init -q --bare -b main');
  await git(seed, 'init -q -b main');
  for (const folder of ['pipeline', 'apply'])
    cpSync(join(ROOT, 'examples', folder), join(seed, 'crawlgate', folder), { recursive: true });
  // What "npm pack" gives, with no node_modules to fall back on.
  await host.sh(
    `tar -c -C ${ROOT} --transform 's,^,package/,' dist package.json | gzip -1 >${seed}/crawlgate/crawlgate.tgz`,
  );
  const config = join(seed, 'crawlgate/pipeline/config.yaml');
  writeFileSync(config, `from: ${feeds}\n${readFileSync(config, 'utf8')}`);
  await configure(seed, '');
  // The AWS CLI can be made to fail, or to wait until a file is gone.
  const faults = `[ -z "$FAIL" ] || exit 255\nwhile [ -e "$WAIT" ]; do touch "$WAIT.seen"; sleep 0.1; done`;
  writeFileSync(join(bin, 'aws'), `#!/bin/sh\n${faults}\nexec /usr/bin/aws "$@"\n`, { mode: 0o755 });

  let published = { ...SAMPLE, 'common-crawlers': COMMON, 'special-crawlers': SPECIAL };
  /** One job on a clean runner, after the publisher has dated its files anew. */
  async function run(args = [], { changed = {}, dir = '', ...more } = {}) {
    published = { ...published, ...changed };
    writeFeeds(feeds, published);
    const script = join(dir || (await checkout()), 'crawlgate/pipeline/run.sh');
    const { exitCode, all } = await host.exec([script, ...args], {
      env: { ...env, HOME: tempDir(), ...more },
      extendEnv: false,
    });
    const [set, commit] = await Promise.all([
      ipSet('google_crawlers_v4'),
      git(origin, 'log -1 --format="%H%n%an: %b"'),
    ]);
    return { exitCode, all, set, commit };
  }
  return { run, checkout, configure, show: (args) => git(origin, args) };
}

describe('run.sh, with git, the real AWS CLI and moto', () => {
  needs(...AWS_NEEDS, 'git');

  test('applies ordinary changes, stops for a held one, and obeys people and the gate', {
    timeout: 300_000,
  }, async () => {
    const { run, checkout, configure, show } = await pipeline();

    const first = await run();
    expect(first.exitCode, first.all).toBe(0);
    expect(first.set.Addresses).toEqual([...COMMON, ...SPECIAL]);
    expect(await show('ls-tree -r --name-only main')).not.toContain('locks');

    const same = await run();
    expect(same, same.all).toMatchObject({ exitCode: 0, commit: first.commit, set: first.set });

    const grown = [...COMMON, '66.249.40.0/27'];
    const ordinary = await run([], { changed: { 'common-crawlers': grown } });
    expect(ordinary.exitCode, ordinary.all).toBe(0);
    expect(ordinary.set.Addresses).toEqual([...grown, ...SPECIAL]);
    expect(ordinary.commit).toContain('crawlgate: accept common-crawlers');

    const half = grown.slice(0, 20);
    const held = await run([], { changed: { 'common-crawlers': half } });
    expect(held, held.all).toMatchObject({ exitCode: 3, set: ordinary.set });
    expect(held.all).toContain('- 66.249.39.0/27');
    expect(held.all).toContain('start this job by hand');
    const digest = /approve common-crawlers (\w+)/.exec(held.all)[1];

    const nameless = await run(['approve', 'common-crawlers', digest], { REASON: 'x' });
    expect(nameless).toMatchObject({ exitCode: 1, commit: held.commit, set: held.set });

    const note = { BY: 'reviewer', REASON: 'CHG-7: "checked" $(twice)' };
    const approved = await run(['approve', 'common-crawlers', digest], note);
    expect(approved.exitCode, approved.all).toBe(0);
    expect(approved.set.Addresses).toEqual([...half, ...SPECIAL]);
    expect(approved.commit).toContain(`reviewer: approve common-crawlers ${digest} by reviewer ${note.REASON}`);
    const journal = await show('show main:crawlgate/pipeline/state/journal.jsonl');
    expect(JSON.parse(journal.split('\n').at(-1))).toMatchObject({
      action: 'approve',
      by: note.BY,
      reason: note.REASON,
    });

    // Every job shows the digest that a rollback would name, and there is no rollback without one.
    expect(approved.all).toMatch(new RegExp(`^common-crawlers +\\w+ +${digest}`, 'm'));
    expect(await run(['rollback', 'common-crawlers'], note)).toMatchObject({ exitCode: 1, commit: approved.commit });

    const [queued, WAIT] = [await checkout(), join(tempDir(), 'wait')];
    writeFileSync(WAIT, '');
    const slow = run([], { WAIT });
    await until(() => existsSync(`${WAIT}.seen`), 120);

    // A rollback whose apply failed is run again, and goes back only once.
    const rollback = ['rollback', 'common-crawlers', digest];
    const unapplied = await run(rollback, { ...note, FAIL: 'yes' });
    expect(unapplied, unapplied.all).toMatchObject({ exitCode: 1, set: approved.set });
    const rolledBack = await run(rollback, note);
    expect(rolledBack, rolledBack.all).toMatchObject({ exitCode: 0, commit: unapplied.commit });
    expect(rolledBack.set.Addresses).toEqual([...grown, ...SPECIAL]);

    // It stays, even for a job that was applying meanwhile, and for one that was checked out before it.
    rmSync(WAIT);
    const overtaken = await slow;
    expect(overtaken, overtaken.all).toMatchObject({ exitCode: 3, set: { Addresses: rolledBack.set.Addresses } });
    const later = await run([], { dir: queued });
    expect(later, later.all).toMatchObject({ exitCode: 3, commit: rolledBack.commit, set: overtaken.set });
    expect(later.all).toMatch(/To end a hold.*After a rollback/s);

    // The committed status.json is fit to apply, and this pass cannot replace it.
    const misconfigured = await checkout();
    appendFileSync(join(misconfigured, 'crawlgate/pipeline/config.yaml'), 'unknown: 1\n');
    expect(await run([], { dir: misconfigured })).toMatchObject({
      exitCode: 1,
      all: expect.stringContaining('The gate is shut'),
    });

    await configure(await checkout(), '  - { type: ncloud-acg, maxGroups: 1 }\n');
    const failed = await run([], { changed: { 'special-crawlers': [...SPECIAL, '108.177.40.0/27'] } });
    expect(failed, failed.all).toMatchObject({ exitCode: 1, set: later.set });
    expect(failed.all).toMatch(/the limit is 50.*The gate is shut/s);
    expect(failed.commit).toContain('accept special-crawlers');
  });
});

describe('the wrappers', () => {
  needs('namespace', 'actionlint', 'shellcheck');

  test("GitHub's passes actionlint", async () => {
    const host = await namespace();
    expect(await host.exec(['actionlint', join(PIPELINE, 'github-actions.yml')])).toMatchObject({
      all: '',
      exitCode: 0,
    });
  });

  test("GitLab's takes inputs, which need no setting, and its commands pass shellcheck", async () => {
    const documents = parseAllDocuments(readFileSync(join(PIPELINE, 'gitlab-ci.yml'), 'utf8'));
    const [{ spec }, { crawlgate: job }] = documents.map((document) => document.toJS());
    expect(Object.values(job.variables)).toEqual(
      Object.keys(spec.inputs).map((name) => ({ value: `$[[ inputs.${name} ]]`, expand: false })),
    );
    const input = [...job.before_script, ...job.script].join('\n');
    const host = await namespace();
    expect(await host.exec(['shellcheck', '--shell=sh', '-'], { input })).toMatchObject({ all: '', exitCode: 0 });
  });
});
