import { type Condition, textOf } from '../alerts/alert.js';
import { readAlertState } from '../alerts/alert-state.js';
import { plural, shortDigest, table } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { SourceView } from '../exporters/source-view.js';
import { filledLists } from '../state/lists.js';
import { sourceHistory } from '../state/source-history.js';
import { readState } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { readHealth } from './health.js';
import { sourceViews } from './source-views.js';

interface SourceStatus extends Omit<SourceView, 'name' | 'snapshot'> {
  /** Of the snapshot in force, which dates from `since`. */
  digest: string | null;
  since: Time | null;
  ipv4: number;
  ipv6: number;
  held: { digest: string; reasons: readonly string[] } | null;
  /** Every change will be held until the next approval. */
  pinned: boolean;
}

export interface Status {
  healthy: boolean;
  stateDir: string;
  lastPass: Time | null;
  sources: Record<string, SourceStatus>;
  /** Null while a list is not filled. */
  lists: Record<string, { sources: readonly string[]; ipv4: number; ipv6: number } | null>;
  exporters: { type: string; label: string; status: Delivery['status']; apply: boolean; dir: string }[];
  /** By channel. */
  undelivered: Record<string, number>;
  conditions: Condition[];
}

/** What is in force, held or failing, as of the last pass. It reads no target. */
export function readStatus(config: Config, now: Time): Status {
  const state = readState(config);
  const filled = filledLists(config, state);
  const { outbox } = readAlertState(config.stateDir);
  const sources = sourceViews(config, state).map(({ name, snapshot, ...view }): [string, SourceStatus] => {
    const { stack, held, pinned } = sourceHistory(state.entries, name);
    const inForce = { digest: snapshot?.digest ?? null, since: stack.at(-1)?.time ?? null };
    const counts = { ipv4: snapshot?.ipv4.length ?? 0, ipv6: snapshot?.ipv6.length ?? 0 };
    return [
      name,
      {
        ...view,
        ...inForce,
        ...counts,
        held: held ? { digest: held.digest, reasons: held.reasons } : null,
        pinned: pinned !== undefined,
      },
    ];
  });
  const lists = [...config.lists.keys()].map((name) => {
    const list = filled.get(name);
    return [name, list ? { sources: list.sources, ipv4: list.ipv4.length, ipv6: list.ipv6.length } : null];
  });
  const { healthy, conditions } = readHealth(config, now, state);
  return {
    healthy,
    stateDir: config.stateDir,
    lastPass: state.stateFile.lastPass,
    sources: Object.fromEntries(sources),
    lists: Object.fromEntries(lists),
    exporters: config.targets.map((target) => {
      const { exporter, label, apply, dir } = target;
      return {
        type: exporter.type,
        label,
        status: state.stateFile.targets[targetKey(config, target)]?.status ?? 'waiting',
        apply,
        dir,
      };
    }),
    undelivered: Object.fromEntries(config.channels.map(({ label }) => [label, outbox[label]?.length ?? 0])),
    conditions,
  };
}

export function describeStatus({
  stateDir,
  lastPass,
  sources,
  lists,
  exporters,
  undelivered,
  conditions,
}: Status): string[] {
  const when = (time: Time | null): string => (time ? minuteOf(time) : '-');
  const sourceRows = Object.entries(sources).map(([name, { status, digest, ipv4, ipv6, since, lastSuccess, held }]) => [
    name,
    held ? `${status === 'held' ? '' : `${status}, `}held ${shortDigest(held.digest)}` : status,
    digest ? shortDigest(digest) : 'no snapshot',
    `${ipv4} + ${ipv6}`,
    when(since),
    when(lastSuccess),
  ]);
  const listRows = Object.entries(lists).map(([name, list]) =>
    list ? [name, `${list.ipv4} + ${list.ipv6}`, list.sources.join(', ')] : [name, 'not filled'],
  );
  const exporterRows = exporters.map(({ label, status, apply, dir }) => [
    label,
    status,
    apply ? 'live sets and files' : 'files only',
    dir,
  ]);
  const waiting = Object.entries(undelivered).filter(([, count]) => count > 0);
  return [
    `State in ${stateDir}. ${lastPass ? `Last pass: ${minuteOf(lastPass)}.` : 'No pass has run yet.'}`,
    ...['', ...table([['SOURCE', 'LAST PASS', 'IN FORCE', 'IPV4 + IPV6', 'SINCE', 'LAST SUCCESS'], ...sourceRows])],
    ...['', ...table([['LIST', 'IPV4 + IPV6', 'SOURCES'], ...listRows])],
    ...['', ...table([['EXPORTER', 'STATUS', 'WRITES', 'FOLDER'], ...exporterRows])],
    ...(exporters.some(({ apply }) => apply) ? [] : ['', 'No exporter has "apply: true", so no firewall is updated.']),
    ...waiting.flatMap(([label, count]) => ['', `${label}: ${plural(count, 'alert')} not delivered yet.`]),
    ...conditions.flatMap((condition) => ['', textOf(condition)]),
  ];
}
