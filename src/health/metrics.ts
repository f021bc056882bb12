import { Counter, Gauge, Registry } from 'prom-client';
import type { Condition } from '../alerts/alert.js';
import { readAlertState } from '../alerts/alert-state.js';
import { FAMILIES } from '../base/ip/address.js';
import { inFamily } from '../base/ip/ranges.js';
import { readIfPresent, writeAtomic } from '../base/system/files.js';
import type { Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { DamagedState } from '../state/damage.js';
import { currentFeed, type State } from '../state/state.js';
import { targetKey } from '../state/state-file.js';
import type { Health } from './health.js';

type Sample = [labels: Record<string, string>, value: number];
type Metric = [name: string, help: string, samples: Sample[]];

/** A textfile for node_exporter. Values outlive the writer, so the times are what shows a dead daemon. */
export async function writeMetrics(
  config: Config,
  path: string,
  state: State | undefined,
  health: Health,
): Promise<void> {
  const up = state !== undefined && !health.conditions.some(({ kind }) => kind === 'pass');
  const metrics: Metric[] = [
    [
      'up',
      'Whether the last operation could read its configuration, and read and write the state.',
      [[{}, Number(up)]],
    ],
    ['healthy', 'Whether nothing is wrong, as crawlgate status judges it.', [[{}, Number(health.healthy)]]],
    ...(state ? measureIfWhole(config, state, health) : []),
  ];

  const registry = new Registry();
  for (const [name, help, samples] of metrics) {
    const options = {
      name: `crawlgate_${name}`,
      help,
      labelNames: Object.keys(samples[0]?.[0] ?? {}),
      registers: [registry],
    };
    if (samples.length === 0) continue;
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }
  const text = await registry.metrics();
  if (readIfPresent(path)?.toString() !== text) writeAtomic(path, text);
}

function measureIfWhole(config: Config, state: State, health: Health): Metric[] {
  try {
    return measure(config, state, health);
  } catch (error) {
    if (error instanceof DamagedState) return [];
    throw error;
  }
}

function measure(config: Config, state: State, { conditions }: Health): Metric[] {
  const { stateFile, entries } = state;
  const { outbox } = readAlertState(config.stateDir);
  const seconds = (time: Time | null | undefined): number => (time ? Math.floor(Date.parse(time) / 1000) : 0);
  const bySource = (value: (source: string) => number): Sample[] =>
    config.sources.map(({ name }) => [{ source: name }, value(name)]);
  const flagged = (kind: Condition['kind']): Sample[] =>
    bySource((source) => Number(conditions.some((found) => found.kind === kind && found.subject === source)));
  const prefixes = config.sources.flatMap(({ name }) =>
    FAMILIES.map(
      (family): Sample => [{ source: name, family }, inFamily(currentFeed(state, name)?.prefixes ?? [], family).length],
    ),
  );
  const digests = config.sources.flatMap(({ name }): Sample[] => {
    const feed = currentFeed(state, name);
    return feed ? [[{ source: name, digest: feed.digest }, 1]] : [];
  });
  const exported = config.targets.map(
    (target): Sample => [
      { exporter: target.label },
      Number(stateFile.targets[targetKey(config, target)]?.status === 'ok'),
    ],
  );
  const drifts = config.targets.map(
    ({ label }): Sample => [
      { exporter: label },
      entries.filter((entry) => entry.action === 'drift' && entry.target === label).length,
    ],
  );
  return [
    ['last_attempt_timestamp_seconds', 'When the last pass ran.', [[{}, seconds(stateFile.lastPass)]]],
    [
      'last_success_timestamp_seconds',
      'When a download last agreed with the snapshot in force.',
      bySource((source) => seconds(stateFile.sources[source]?.lastSuccess)),
    ],
    ['snapshot_info', 'The digest of the snapshot in force.', digests],
    ['prefixes', 'Prefixes in force, as published.', prefixes],
    ['source_failed', 'Whether the last download failed or was invalid.', flagged('failed')],
    ['change_held', 'Whether a change waits for approval.', flagged('held')],
    ['source_stale', 'Whether creationTime has stopped moving.', flagged('stale')],
    ['exporter_ok', 'Whether the exporter holds all its lists.', exported],
    ['drift_total', 'Times that a target was found altered.', drifts],
    [
      'alerts_undelivered',
      'Alerts that a channel has yet to take.',
      config.channels.map(({ label }) => [{ channel: label }, outbox[label]?.length ?? 0]),
    ],
  ];
}
