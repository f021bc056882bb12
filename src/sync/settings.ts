import { dirname, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../base/digest.js';
import { shown } from '../base/net/url.js';
import { shortDigest } from '../base/text.js';
import type { Config } from '../config/load.js';
import { describeValue } from '../history/describe.js';
import { fingerprintOf } from '../sources/manifest.js';
import type { Source } from '../sources/source.js';
import type { RecordedSettings } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';

type Values = RecordedSettings['sources'][string];

/** These have no bearing on what a source admits. Any other key is recorded, and so must hold plain JSON. */
const DESCRIPTIVE: readonly string[] = [
  ...['name', 'operator', 'control', 'listable', 'cdn', 'basis'],
  ...['agents', 'dnsMasks', 'proof', 'networks', 'staleAfterDays'],
];

/** Where the sources are read from, whose signature is trusted, and each source's selection and limits. */
export function settingsOf(config: Config, last: RecordedSettings | undefined): RecordedSettings | undefined {
  const sources = Object.fromEntries(config.sources.map((source) => [source.name, valuesOf(source)]));
  const fromKeys = trustedKeys(config);
  if (!fromKeys) return last && { ...last, sources };
  return { from: config.from === undefined ? null : placeOf(config, config.from), fromKeys, sources };
}

/** Undefined while a key cannot be read. Nothing is then taken from the mirror, so it is not recorded yet. */
function trustedKeys({ fromKeyFiles }: Config): string[] | undefined {
  try {
    return fromKeyFiles.map(fingerprintOf).sort();
  } catch {
    return undefined;
  }
}

/** By the configuration's own names. What is unset or empty is left out. */
function valuesOf({ urls, guard, ...rest }: Source): Values {
  const values = [
    ['url', urls.map((url) => withoutSecrets(new URL(url)))] as const,
    ...Object.entries(rest).filter(([key]) => !DESCRIPTIVE.includes(key)),
    ...Object.entries(guard).map(([key, value]) => [`guard.${key}`, value] as const),
  ];
  return Object.fromEntries(values.filter(([, value]) => value !== undefined && !isDeepStrictEqual(value, [])));
}

/** A folder beside the configuration starts with ./, since a checkout moves from runner to runner. */
function placeOf({ file }: Config, from: URL | string): string {
  if (from instanceof URL) return withoutSecrets(from);
  return file && from.startsWith(`${dirname(file)}/`) ? `./${relative(dirname(file), from)}` : from;
}

/** A query may hold a secret, and may also choose the file. Its hash shows a change and nothing else. */
function withoutSecrets(url: URL): string {
  return url.search ? `${shown(url)} (query ${shortDigest(sha256(url.search))})` : shown(url);
}

/** A sentence for each setting that has changed. A source's first snapshot is announced on its own. */
export function describeChanges({ entries }: State, old: RecordedSettings, next: RecordedSettings): string[] {
  const sources = Object.entries(next.sources).flatMap(([name, values]) => {
    const earlier = Object.hasOwn(old.sources, name) ? old.sources[name] : undefined;
    if (earlier) return differences(earlier, values).map((sentence) => `For ${name}, ${sentence}`);
    const isBack = sourceHistory(entries, name).stack.length > 0;
    return isBack ? [`The source ${name} is on again. The journal has its settings.`] : [];
  });
  const mirror = ({ from, fromKeys }: RecordedSettings): Values => ({ from, fromKeyFile: fromKeys.map(shortDigest) });
  return [...differences(mirror(old), mirror(next)).map((sentence) => `The setting ${sentence}`), ...sources];
}

function differences(old: Values, next: Values): string[] {
  return Object.keys({ ...old, ...next })
    .filter((key) => !isDeepStrictEqual(old[key], next[key]))
    .map((key) => {
      const [was, is] = [old[key], next[key]];
      if (!Array.isArray(was) || !Array.isArray(is) || was.length + is.length <= 4) {
        return `${key} is now ${describeValue(is)}; it was ${describeValue(was)}.`;
      }
      const [gained, lost] = [is.filter((item) => !was.includes(item)), was.filter((item) => !is.includes(item))];
      return `${key} gains ${describeValue(gained)}, and loses ${describeValue(lost)}.`;
    });
}
