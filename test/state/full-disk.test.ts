import { expect, test } from 'vitest';
import { block } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';

needs('namespace');

const FILES = 'json/ranges.json nftables/sets.nft ipset/sets.ipset';

test.each(['state', 'out'])(
  'with any number of pages free for the %s, files stay whole and a failure shows',
  { timeout: 300_000 },
  async (disk) => {
    const exporters = ['json', 'nftables', 'ipset'].map((type) => ({ type, dir: `out/${type}` }));
    const gate = gateway({ exporters });
    const keep = (name) => local.sh(`mkdir ${name}; cp -a state out ${name}`, { cwd: gate.dir });
    const many = block('66.249', '4801', 200);
    gate.publish({ 'common-crawlers': many });
    await gate.run();
    await keep('before');
    gate.publish({ 'common-crawlers': [...many, '66.249.250.0/27'] });
    await gate.run();
    await keep('after');

    // One line a round: the exit codes of sync, of status once there is room again and of --verify, and each file's age.
    const script = `mount -t tmpfs -o size=1m none ${disk}
    crawlgate() { "$0" ${CLI} --config config.yaml "$@" >/dev/null 2>&1 && printf 0 || printf $?; }
    for pages in $(seq 0 60); do
      rm -rf state/* out/*; cp -a before/state before/out .
      cat /dev/zero >${disk}/filler 2>/dev/null || truncate -s -$((pages * 4096)) ${disk}/filler
      code=$(crawlgate); rm ${disk}/filler
      printf $code; crawlgate status; crawlgate history --verify
      for file in ${FILES}; do
        if cmp -s out/$file before/out/$file; then printf ' old'; elif cmp -s out/$file after/out/$file; then printf ' new'; else printf ' cut'; fi
      done
      [ $code = 0 -o ${disk} = state ] || ! grep -qs '"ok": true' out/json/status.json || cmp -s out/json/ranges.json after/out/json/ranges.json || printf ' ok'
      head -c $(wc -c <before/state/journal.jsonl) state/journal.jsonl | cmp -s - before/state/journal.jsonl || printf ' journal'
      find state out -name '*.tmp' -printf ' %p'; echo
      [ $code != 0 ] || exit 0
    done`;
    const rounds = (
      await local.exec(['unshare', '-rm', 'sh', '-ec', script, process.execPath], { cwd: gate.dir })
    ).all.split('\n');
    expect(rounds.pop()).toBe('000 new new new');
    expect(rounds.length).toBeGreaterThan(3);
    for (const round of rounds) expect(round).toMatch(/^110( old| new){3}$/);
  },
);
