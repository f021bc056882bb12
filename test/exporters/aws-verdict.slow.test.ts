import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { coverageOf } from '../../src/base/ip/prefix.js';
import { DAY } from '../../src/base/time.js';
import { holds, parseClient } from '../../src/verdict/client.js';
import { GOOGLEBOT } from '../support/logs.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { laptop, STRANGER } from '../tools/verify/support.js';
import { AWS_NEEDS, awsHost } from './aws.js';
import { iso, oddHeaders, sync, variedGateway } from './verdict-cases.js';

const type = 'aws-wafv2-verdict';
const read = (gate, file) => JSON.parse(gate.out(`${type}/${file}.json`));

/** moto stores a rule and never runs it, so this does, by AWS's description of each statement. */
function labeller(gate) {
  const sets = Object.fromEntries(
    ['crawlgate_verdict_ip4', 'crawlgate_verdict_ip6'].map((name) => [
      name,
      coverageOf(read(gate, `${name}.update`).Addresses),
    ]),
  );
  const matches = (statement, request) => {
    const [[kind, { Statements, Statement, ARN, RegexString, FieldToMatch }]] = Object.entries(statement);
    if (kind === 'AndStatement') return Statements.every((each) => matches(each, request));
    if (kind === 'OrStatement') return Statements.some((each) => matches(each, request));
    if (kind === 'NotStatement') return !matches(Statement, request);
    if (kind === 'IPSetReferenceStatement') return holds(sets[ARN], parseClient(request.address));
    if (RegexString.length > 512 || /\((?!\?[:i])/.test(RegexString.replaceAll('\\(', '')))
      throw new Error(RegexString);
    const text = FieldToMatch.UriPath ? (request.path ?? '/').split('?')[0] : request.agent;
    return new RegExp(RegexString.replace('(?i)', ''), RegexString.startsWith('(?i)') ? 'i' : '').test(text);
  };
  const { Rules } = read(gate, 'rule-group');
  return (request) => Rules.some(({ Statement }) => matches(Statement, request));
}

test('the rule labels only what the library calls fake, and every plain fake', async () => {
  const { gate, verifier, pairs } = await variedGateway(type);
  const isLabelled = labeller(gate);
  const { tokens, texts } = oddHeaders();
  const isFake = async (request) => (await verifier.verify(request))?.verdict === 'fake';
  for (const request of [...pairs, ...texts.map((agent) => ({ address: STRANGER, agent }))].filter(isLabelled)) {
    expect(await isFake(request), JSON.stringify(request)).toBe(true);
  }
  for (const agent of [GOOGLEBOT, ...tokens.map((token) => `Mozilla/5.0 (compatible; ${token}/1.0)`)]) {
    expect(isLabelled({ address: STRANGER, agent }), agent).toBe(await isFake({ address: STRANGER, agent }));
  }
});

test('once the ranges are stale, the rule group is empty', async () => {
  const gate = laptop({ exporters: [{ type }] });
  await sync(gate);
  await sync(gate, iso(Date.now() + 60 * DAY));
  expect(read(gate, 'rule-group').Rules).toEqual([]);
});

describe('aws-wafv2.sh, with the real CLI and moto', () => {
  needs(...AWS_NEEDS);

  test('creates the rule group, leaves it alone, and follows a source that is turned on', {
    timeout: 300_000,
  }, async () => {
    const { host, env, call } = await awsHost();
    const gate = laptop({ exporters: [{ type }] });
    const apply = async () => {
      const command = [join(ROOT, 'examples/apply/aws-wafv2.sh'), join(gate.stateDir, 'out', type)];
      const { all, exitCode } = await host.exec(command, { env, extendEnv: false });
      expect(exitCode, all).toBe(0);
      const [{ ARN }] = (await call('ListRuleGroups', { Scope: 'REGIONAL' })).RuleGroups;
      return [/^crawlgate_verdict: .*/m.exec(all)[0], (await call('GetRuleGroup', { ARN })).RuleGroup.Rules];
    };
    await sync(gate);
    const [created, rules] = await apply();
    expect([created, rules]).toMatchObject(['crawlgate_verdict: created', [{ Action: { Count: {} } }]]);
    expect(JSON.stringify(rules).match(/arn:aws:wafv2:[^"]*ipset\/crawlgate_verdict_ip[46]\//g)).toHaveLength(2);
    expect(await apply()).toEqual(['crawlgate_verdict: unchanged', rules]);

    gate.configure({ exporters: [{ type }], sources: { bingbot: {} } });
    gate.publish({ bingbot: ['157.55.39.0/24'] });
    await sync(gate);
    const [updated, [{ Statement }]] = await apply();
    expect(updated).toBe('crawlgate_verdict: updated');
    expect(JSON.stringify(Statement.AndStatement.Statements[0])).toContain('bing');
  });
});
