import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { needs } from '../support/needs.js';

needs('promtool');

test('the textfile is valid, tells what happened, and has every metric that the rules use', async () => {
  const gate = gateway({ metrics: {}, alerts: [{ type: 'command', command: ['false'] }] });
  await gate.run();
  gate.publish({ 'common-crawlers': ['66.249.0.0/27'], 'special-crawlers': '' });
  writeFileSync(join(gate.stateDir, 'out/ipset/sets.ipset'), '');
  await gate.run();
  const text = gate.out('metrics/crawlgate.prom');
  await local.sh('promtool check metrics', { input: text });
  const { time, sources } = JSON.parse(gate.out('json/status.json'));
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'crawlgate_up 1',
      `crawlgate_snapshot_info{source="common-crawlers",digest="${sources['common-crawlers'].digest}"} 1`,
      `crawlgate_last_attempt_timestamp_seconds ${Math.floor(Date.parse(time) / 1000)}`,
      'crawlgate_prefixes{source="common-crawlers",family="ipv4"} 40',
      'crawlgate_change_held{source="common-crawlers"} 1',
      'crawlgate_source_failed{source="common-crawlers"} 0',
      'crawlgate_source_failed{source="special-crawlers"} 1',
      'crawlgate_exporter_ok{exporter="ipset"} 1',
      'crawlgate_drift_total{exporter="ipset"} 1',
      'crawlgate_healthy 0',
      'crawlgate_alerts_undelivered{channel="command"} 8',
    ]),
  );
  for (const name of readFileSync('config/prometheus-rules.yml', 'utf8').match(/crawlgate_\w+/g)) {
    expect(text).toContain(`# TYPE ${name} `);
  }

  writeFileSync(join(gate.stateDir, 'state.json'), '');
  await gate.run();
  expect(gate.out('metrics/crawlgate.prom')).toMatch(/^crawlgate_up 0$/m);
});

test('each alert rule fires when it should, and none when all is well', async () => {
  expect(await local.sh('promtool test rules test/fixtures/prometheus-rules.test.yml')).toContain('SUCCESS');
});
