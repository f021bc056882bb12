import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import type { SourceExport } from '../exporters/source-exports.js';
import type { Target } from '../exporters/target.js';
import { type Feed, validateFeed } from '../sources/feed.js';
import { readOwn } from '../sources/read.js';
import type { Source } from '../sources/source.js';
import { recordedConfiguration } from '../state/configuration.js';
import { filledLists, listOf } from '../state/lists.js';
import { sourceHistory } from '../state/source-history.js';
import { advance, type State } from '../state/state.js';
import { changeEvent, latestOf } from './changes.js';
import { gatherEvidence } from './evidence.js';
import type { Survey } from './survey.js';

/**
 * The state with snapshots taken from ranges.json or a mirror, for the sources that have none, as after the state was
 * lost. The guard then has something to judge against. A list that another filled target contradicts gives none.
 */
export async function adoptExports(survey: Survey): Promise<State> {
  let state = recallHub(survey);
  // A mirror has the published files themselves, so it comes first.
  const targets = survey.config.targets.toSorted(
    (a, b) => Number(b.exporter.bySource ?? false) - Number(a.exporter.bySource ?? false),
  );
  for (const target of targets) state = await adoptFrom({ ...survey, state }, target);
  return state;
}

/** A state that was lost or recovered no longer knows what its hub has said, and would take an older word. */
function recallHub(survey: Survey): State {
  const { config, state, now } = survey;
  if (config.fromKeyFiles.length === 0 || state.stateFile.manifestRead) return state;
  const update = config.targets
    .flatMap((target) => readValid(survey, target)?.hub ?? [])
    .sort((a, b) => Date.parse(a.manifestRead) - Date.parse(b.manifestRead))
    .at(-1);
  return update ? advance(state, { events: [], update }, now) : state;
}

async function adoptFrom(survey: Survey, target: Target): Promise<State> {
  const { config, state } = survey;
  const missing = published(config)
    .map(({ name }) => name)
    .filter((name) => {
      const { stack, lost } = sourceHistory(state.entries, name);
      return stack.length === 0 && !lost;
    });
  const exported = missing.length > 0 ? readValid(survey, target) : undefined;
  const offered = missing.filter((name) => exported?.sources.has(name));
  if (!exported || offered.length === 0) return state;

  const filled = filledLists(config, state);
  // A mirror has none of the operator's own addresses, though the other targets hold them.
  const feedsOf = (source: string): Feed[] => {
    const addresses = config.sources.find(({ name }) => name === source)?.addresses;
    const feed = exported.sources.get(source)?.feed ?? (addresses && readOwn(addresses));
    return feed ? [feed] : [];
  };
  const lists = [...config.lists].flatMap(([name, configured]): AllowList[] => {
    const sources = exported.lists ? (Object.hasOwn(exported.lists, name) ? exported.lists[name] : []) : configured;
    if (filled.has(name) || !sources?.some((source) => exported.sources.has(source))) return [];
    return [listOf(name, sources, sources.flatMap(feedsOf))];
  });
  const evidence = await gatherEvidence(survey, adopt(survey, exported, offered, []), lists);
  const disputed = lists.filter(({ name }) => evidence.get(name)?.length).flatMap(({ sources }) => sources);
  const agreed = lists.filter(({ sources }) => !sources.some((source) => disputed.includes(source)));
  return adopt(
    survey,
    exported,
    offered.filter((name) => !disputed.includes(name)),
    agreed,
  );
}

/** The configuration gives the addresses of the others, so no export stands in for them. */
function published({ sources }: Config): Source[] {
  return sources.filter(({ addresses }) => !addresses);
}

/** An export is held to the limits of a download, since it will reach the other targets. */
function readValid({ config, now, holdings }: Survey, target: Target): SourceExport | undefined {
  try {
    const exported = holdings(target).sources();
    for (const source of published(config)) {
      const offered = exported?.sources.get(source.name);
      if (offered) validateFeed(offered.feed.bytes, { ...source, format: undefined }, now);
    }
    return exported;
  } catch {
    return undefined;
  }
}

function adopt(
  { state, now }: Survey,
  exported: SourceExport,
  names: readonly string[],
  lists: readonly AllowList[],
): State {
  const taken = [...exported.sources].filter(([name]) => names.includes(name));
  if (taken.length === 0) return state;
  const events = taken.map(([name, { feed, origin, pinned, history }]) =>
    changeEvent('adopt', name, undefined, feed, {
      origin,
      ...(pinned && { pinned }),
      ...(history && { inherited: history }),
      reasons: ['The state had no snapshot, so the last export stands as one.'],
    }),
  );
  const sources = taken.map(([name, { feed, lastSuccess }]) => [
    name,
    {
      status: 'unchanged',
      lastAttempt: lastSuccess ?? now,
      lastSuccess,
      lastRead: lastSuccess,
      freshAt: feed.created,
      latest: latestOf(feed),
    },
  ]);
  // With the definitions on record, a source that has been added to a list since is simply new.
  const recorded = recordedConfiguration(state);
  const definitions = {
    ...recorded.lists,
    ...Object.fromEntries(lists.map(({ name, sources }) => [name, [...sources]])),
  };
  return advance(
    state,
    {
      events: [...events, { action: 'configure', ...recorded, lists: definitions, reasons: [] }],
      feeds: taken.map(([, { feed }]) => feed),
      sources: Object.fromEntries(sources),
    },
    now,
  );
}
