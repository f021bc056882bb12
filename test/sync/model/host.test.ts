// Random runs of good and bad days against the real kernel, under rulesets that change.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { systemClock } from '../../../src/base/time.js';
import { readHealth, statusExitCode } from '../../../src/health/health.js';
import { block, SAMPLE } from '../../support/feeds.js';
import { FIREWALL, firewall, standIns } from '../../support/firewall.js';
import { CLI } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { DECLARATIONS, rulesetText, startNftables } from '../../support/rulesets.js';
import { checkRuns, SEQUENCES } from './runs.js';

needs(...FIREWALL, 'prlimit');

const LIST = 'google_crawlers';
const [COMMON, SPECIAL] = ['common-crawlers', 'special-crawlers'];

const FEEDS = {
  usual: (source) => SAMPLE[source],
  grown: (source) => [...SAMPLE[source], SAMPLE[source][0].replace('.0.0/', '.77.0/')],
  halved: (source) => SAMPLE[source].slice(20),
  broken: () => '<html>',
};

const NFT = { type: 'nftables', apply: true, dir: 'nftables' };
const IPSET = { type: 'ipset', apply: true };
const CONFIGS = {
  usual: { exporters: [{ type: 'json' }, NFT, IPSET, { type: 'text', dir: 'text' }] },
  ipsetOnly: { exporters: [IPSET] },
  nftablesOnly: { exporters: [{ type: 'json' }, NFT] },
  widened: { exporters: [{ type: 'json' }, NFT, IPSET], lists: { [LIST]: [COMMON, SPECIAL, 'naverbot'] } },
  narrowed: { exporters: [{ type: 'json' }, NFT, IPSET], lists: { [LIST]: [COMMON] } },
  mistyped: { exporters: [{ type: 'json' }, NFT, IPSET], shedule: 'x' },
};

/** The sample's prefixes never merge, so the IPv4 ones, sorted, name a list's content. */
const contentOf = (text) => [...new Set(text.match(/\d+\.\d+\.\d+\.\d+\/\d+/g) ?? [])].sort().join();
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/** What each place holds of the list. A file that is there must be whole. */
async function observe({ host, dir, stateDir }) {
  const nftFile = read(join(dir, 'nftables/sets.nft')).replace(/^#aside(:.*\n| )/gm, '');
  expect(nftFile).toMatch(/^$|(\}|_v6)\n$/);
  const ipsetFile = (path) => {
    const text = read(path);
    expect(text.match(/^destroy/gm)?.length).toBe(text.match(/^flush/gm)?.length);
    expect(text).toMatch(/^$|(_t|-exist)\n$/);
    return contentOf(text.match(new RegExp(`^add ${LIST}_v4_t .*`, 'gm'))?.join() ?? '');
  };
  JSON.parse(read(join(stateDir, 'out/json/status.json')) || '{}');
  const text = read(join(dir, `text/${LIST}.txt`));
  expect(text).toMatch(/^$|::\/64\n$/);
  const kernel = await host.sh(`nft list set inet filter ${LIST}_v4 || true; echo ===; ipset save ${LIST}_v4 || true`);
  return {
    'nftables sets': contentOf(kernel.split('===')[0]),
    'ipset sets': contentOf(kernel.split('===')[1]),
    'nftables file': contentOf(new RegExp(`add element.* ${LIST}_v4 \\{[^}]*`).exec(nftFile)?.[0] ?? ''),
    'ipset file': ipsetFile(join(stateDir, 'out/ipset/sets.ipset')),
    'ipset boot copy': ipsetFile(join(dir, 'boot/ipset.ipset')),
    'json file': contentOf(String(JSON.parse(read(join(stateDir, 'out/json/ranges.json')) || '{}').lists?.[LIST].ipv4)),
    'text file': contentOf(text),
  };
}

const journalOf = ({ stateDir }) => read(join(stateDir, 'journal.jsonl')).split('\n').filter(Boolean).map(JSON.parse);

/** Every content that the list has had by the journal, worked out from the files alone. */
function explained(gate) {
  const inForce = {};
  let sources = [];
  return journalOf(gate).map((entry) => {
    if (entry.file && entry.action !== 'hold')
      inForce[entry.source] = read(join(gate.stateDir, `files/${entry.file}.json`));
    if (entry.action === 'configure') sources = entry.lists[LIST] ?? [];
    return contentOf(sources.map((source) => inForce[source]).join());
  });
}

const typesOf = (config) => CONFIGS[config].exporters.map(({ type }) => type);
const placesOf = (config, places) =>
  Object.keys(places).filter((place) => typesOf(config).includes(place.split(' ')[0]));
const lacksHalf = (content) =>
  /66\.249\.30\./.test(content) > /66\.249\.3\./.test(content) ||
  /108\.177\.30\./.test(content) > /108\.177\.3\./.test(content);

/** One step, followed by the checks that hold after any. `act` gives the exit code of a pass, if it ran one. */
function step(name, act) {
  return {
    toString: () => name,
    async run({ model, gate }) {
      const before = model.places;
      // A source that has no snapshot, and that no target holds, has nothing to be guarded with.
      const lost = /lose/.test(name) ? ['json file', 'ipset file'] : [];
      const isHeld = (source) =>
        placesOf(model.config, before).some(
          (place) => !lost.includes(place) && before[place].includes(SAMPLE[source][30]),
        );
      const isKnown = (source) =>
        !/lose/.test(name) && journalOf(gate).some((entry) => entry.source === source && entry.action !== 'hold');
      model.halfAllowed ||=
        /sync/.test(name) && [COMMON, SPECIAL].some((source) => !isHeld(source) && !isKnown(source));
      const passCode = await act(model, gate);
      const places = await observe(gate);
      model.places = places;

      const allowed = [...explained(gate), ...Object.values(before), ...Object.values(model.tampered ?? {})];
      for (const [place, content] of Object.entries(places)) {
        if (content === before[place]) continue;
        if (content) expect(allowed, place).toContain(content);
        else expect(name, `${place} was emptied`).toMatch(/reboot|lose|stop/);
        if (lacksHalf(content)) expect(model.halfAllowed, `a halved feed reached the ${place}`).toBe(true);
      }
      if (passCode === undefined || model.config === 'mistyped') return;

      const health = statusExitCode(readHealth(await gate.config(), systemClock()));
      const sources = CONFIGS[model.config].lists?.[LIST] ?? [COMMON, SPECIAL];
      const published = contentOf(sources.map((source) => read(join(gate.feeds, `${source}.json`))).join());
      const current = placesOf(model.config, places).every((place) => places[place] === published);
      if (!current) expect([passCode, health], 'a target is behind').not.toContain(0);
      if (passCode !== 0) expect(health, 'the pass did not succeed').not.toBe(0);
      if (passCode === 0) {
        const left = [...model.filled].filter((type) => !typesOf(model.config).includes(type));
        if (left.length > 0) expect(health, `${left} left behind`).toBe(1);
        for (const type of typesOf(model.config)) model.filled.add(type);
      }
    },
  };
}

/** `room` caps the size of any file that the command writes, so that writes are cut short. */
async function crawlgate(gate, words, room?, env?) {
  const limit = room === undefined ? [] : ['prlimit', `--fsize=${room}`];
  // The gateway's ruleset stands in for this machine's.
  const mount = ['unshare', '-m', 'sh', '-c', 'mount --bind "$0" /etc/nftables.conf && exec "$@"', rulesetOf(gate)];
  return (await gate.host.exec([...mount, ...limit, process.execPath, CLI, '--config', gate.file, ...words], { env }))
    .exitCode;
}

const rulesetOf = ({ dir }) => join(dir, 'nftables.conf');

function editRuleset(gate, declaration, flushes) {
  writeFileSync(rulesetOf(gate), rulesetText(join(gate.dir, 'nftables'), declaration, flushes));
}

/** The rules must load, and find their sets full. */
async function loadRules(gate) {
  await gate.host.sh(
    `${startNftables(rulesetOf(gate))}; iptables-restore config/rules.v4; ip6tables-restore config/rules.v6`,
  );
  const places = await observe(gate);
  expect([places['nftables sets'], places['ipset sets']], 'the sets are full again').not.toContain('');
}

const source = fc.constantFrom(COMMON, SPECIAL);
const room = fc.option(fc.integer({ min: 0, max: 16_000 }), { nil: undefined, freq: 2 });

const COMMANDS = [
  fc
    .tuple(fc.constantFrom(...Object.keys(DECLARATIONS)), fc.boolean(), fc.boolean())
    .map(([declaration, flushes, syncs]) =>
      step(
        `stop nftables, declare ${declaration}${flushes ? ' and flush' : ''}${syncs ? ', sync' : ''}, start`,
        async (_, gate) => {
          await gate.host.sh('nft flush ruleset');
          editRuleset(gate, declaration, flushes);
          if (syncs) await crawlgate(gate, ['sync']);
          await loadRules(gate);
        },
      ),
    ),
  source.map((name) =>
    step(`lose the state folder, publish halved ${name}, sync`, (model, gate) => {
      rmSync(gate.stateDir, { recursive: true, force: true });
      model.filled.clear();
      gate.publish({ [name]: FEEDS.halved(name) });
      return crawlgate(gate, ['sync']);
    }),
  ),
  fc.constantFrom('nft', 'ipset').map((tool) =>
    step(`sync with ${tool} broken`, async (_, gate) => {
      return crawlgate(gate, ['sync'], undefined, standIns({ [tool]: 'exit 1' }));
    }),
  ),
  fc
    .constantFrom(`nft add element inet filter ${LIST}_v4 { 9.9.9.0/27 }`, `ipset del ${LIST}_v4 66.249.31.0/27`)
    .map((tamper) =>
      step(`${tamper}, sync`, async (model, gate) => {
        await gate.host.exec(['sh', '-c', tamper]);
        model.tampered = await observe(gate);
        return crawlgate(gate, ['sync']);
      }),
    ),
  room.map((bytes) => step(`sync in ${bytes}`, (_, gate) => crawlgate(gate, ['sync'], bytes))),
  fc.tuple(source, fc.constantFrom(...Object.keys(FEEDS)), room).map(([name, feed, bytes]) =>
    step(`publish ${feed} ${name}, sync in ${bytes}`, (_, gate) => {
      gate.publish({ [name]: FEEDS[feed](name) });
      return crawlgate(gate, ['sync'], bytes);
    }),
  ),
  fc
    .tuple(source, fc.constantFrom(...Object.keys(FEEDS)))
    .map(([name, feed]) => step(`publish ${feed} ${name}`, (_, gate) => gate.publish({ [name]: FEEDS[feed](name) }))),
  fc.constantFrom(...Object.keys(CONFIGS)).map((config) =>
    step(`configure ${config}`, (model, gate) => {
      model.config = config;
      gate.configure({ sources: { naverbot: {} }, ...CONFIGS[config] });
    }),
  ),
  fc.tuple(source, room).map(([name, bytes]) =>
    step(`approve ${name} in ${bytes}`, async (model, gate) => {
      const last = journalOf(gate).findLast((entry) => entry.source === name);
      if (!last?.file) return;
      model.halfAllowed ||= lacksHalf(read(join(gate.stateDir, `files/${last.file}.json`)));
      await crawlgate(gate, ['approve', name, last.digest], bytes);
    }),
  ),
  fc
    .tuple(source, room)
    .map(([name, bytes]) =>
      step(`rollback ${name} in ${bytes}`, async (_, gate) => void (await crawlgate(gate, ['rollback', name], bytes))),
    ),
  fc.constantFrom([''], ['state.json', 'journal.jsonl', 'files']).map((names) =>
    step(`lose ${names.join() || 'the state folder'}`, (model, gate) => {
      for (const name of names) rmSync(join(gate.stateDir, name), { recursive: true, force: true });
      model.filled.clear();
    }),
  ),
  room.map((bytes) =>
    step(`reboot in ${bytes}`, async (_, gate) => {
      // As the boot does: the ipset copy, then restore, then the rules.
      await gate.host.sh(
        `nft flush ruleset; for _ in $(seq 100); do ipset destroy && break; sleep 0.1; done; ipset restore -f ${gate.dir}/boot/ipset.ipset`,
      );
      await crawlgate(gate, ['restore'], bytes);
      await loadRules(gate);
    }),
  ),
];

test('no run of bad days makes a target wrong, a ruleset fail, or a fault silent', {
  timeout: SEQUENCES * 120_000,
}, async () => {
  await checkRuns(COMMANDS, async () => {
    const gate = await firewall([], { sources: { naverbot: {} }, ...CONFIGS.usual });
    mkdirSync(join(gate.dir, 'boot'));
    editRuleset(gate, 'plain', true);
    gate.publish({ naverbot: block('125.209', '4806', 8) });
    expect(await crawlgate(gate, ['sync'])).toBe(0);
    const filled = new Set(typesOf('usual'));
    return { gate, model: { config: 'usual', places: await observe(gate), halfAllowed: false, filled } };
  });
});
