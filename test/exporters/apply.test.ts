import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempDir } from '../support/cleanup.js';
import { namespace, until } from '../support/host.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { AWS_NEEDS, awsHost } from './aws.js';
import { listOf, render } from './support.js';

const APPLY = join(ROOT, 'examples/apply');
const BOTS = { name: 'bots', sources: [], ipv4: ['192.0.2.0/27'], ipv6: ['2001:db8:0:a::/64'] };

/** A folder with an exporter's files. */
async function exported(type, list = BOTS, options = {}) {
  const dir = tempDir();
  for (const [name, content] of Object.entries(await render(type, [list], options))) {
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return dir;
}

describe('the shell scripts', () => {
  needs('namespace', 'shellcheck');

  test('pass shellcheck', async () => {
    const scripts = readdirSync(join(ROOT, 'examples'), { recursive: true }).filter((name) => name.endsWith('.sh'));
    expect(scripts).toContain('apply/aws-wafv2.sh');
    const host = await namespace();
    expect(await host.exec(['shellcheck', ...scripts], { cwd: join(ROOT, 'examples') })).toMatchObject({
      all: '',
      exitCode: 0,
    });
  });
});

/** Stands before moto. It gives one set a page, and lets another writer in just before the first update. */
const RIVAL = `
  let raced = false;
  require('node:http').createServer(async (request, response) => {
    const body = await require('node:stream/consumers').json(request);
    const { 'content-length': _, ...headers } = request.headers;
    const action = headers['x-amz-target'].split('.')[1];
    const send = (json) => fetch('http://127.0.0.1:5000', { method: 'POST', headers, body: JSON.stringify(json) });
    if (action === 'UpdateIPSet' && !raced) raced = await send({ ...body, Addresses: ['198.51.100.0/24'] });
    const reply = await send({ ...body, NextMarker: undefined });
    let json = await reply.json();
    const page = Number(body.NextMarker ?? 0);
    if (action === 'ListIPSets') json = { IPSets: json.IPSets.slice(page, page + 1), NextMarker: String(page + 1) };
    console.log(action, reply.status);
    response.writeHead(reply.status, { 'x-amzn-errortype': reply.headers.get('x-amzn-errortype') ?? '' }).end(JSON.stringify(json));
  }).listen(5001, '127.0.0.1', () => console.log('ready'));`;

describe('aws-wafv2.sh, with the real CLI and moto', () => {
  needs(...AWS_NEEDS);

  test('pages, retries a lost token, leaves an equal set alone, and sends CloudFront to us-east-1', {
    timeout: 180_000,
  }, async () => {
    const { host, env, call, ipSet } = await awsHost();
    const apply = (dir, more = {}) =>
      host.exec([join(APPLY, 'aws-wafv2.sh'), dir], { env: { ...env, ...more }, extendEnv: false });
    const create = (Name, IPAddressVersion, Addresses) =>
      call('CreateIPSet', { Name, Scope: 'REGIONAL', IPAddressVersion, Addresses });
    await create('bots_v6', 'IPV6', ['2001:0DB8:0000:000a:0000:0000:0000:0000/64']);
    await create('bots_v4', 'IPV4', ['203.0.113.0/24']);
    const rival = host.start([process.execPath, '-e', RIVAL]);
    await until(() => rival.output().includes('ready'));

    const result = await apply(await exported('aws-wafv2'), { AWS_ENDPOINT_URL: 'http://127.0.0.1:5001' });
    expect(result).toMatchObject({ all: 'bots_v4: updated\nbots_v6: unchanged', exitCode: 0 });
    expect(rival.output().match(/(Update|Create).*/g)).toEqual(['UpdateIPSet 400', 'UpdateIPSet 200']);
    expect((await ipSet('bots_v4')).Addresses).toEqual(BOTS.ipv4);

    const global = await exported('aws-wafv2', { ...BOTS, ipv4: [] }, { scope: 'CLOUDFRONT' });
    expect((await apply(global)).all).toBe('bots_v6: created');
    expect((await ipSet('bots_v6', 'CLOUDFRONT', 'us-east-1')).Addresses).toEqual(BOTS.ipv6);
    expect(await apply(tempDir())).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is missing') });
  });
});

/** Runs a script on a host with no route out, with a shell stand-in for one program. `calls` has each call's arguments. */
async function withStandIn(script, dir, program, body, env) {
  const bin = tempDir();
  writeFileSync(join(bin, program), `#!/bin/sh\necho "$*" >>${bin}/calls\n${body}\n`, { mode: 0o755 });
  const host = await namespace();
  const result = await host.exec([join(APPLY, script), dir], { env: { ...env, PATH: `${bin}:${process.env.PATH}` } });
  return { ...result, calls: readFileSync(join(bin, 'calls'), 'utf8').trim().split('\n') };
}

describe('with stand-ins', () => {
  needs('namespace', 'jq');

  test.each([
    ['azure-app-gateway', 'ApplicationGateway', '2025-05-01', (rules) => rules],
    ['azure-front-door', 'frontdoor', '2025-11-01', (rules) => ({ rules })],
  ])('azure.sh replaces only its own rules for %s, and writes once', async (type, kind, version, wrap) => {
    const dir = await exported(type);
    const own = { name: 'Mine', priority: 1 };
    const policy = (rules) => ({ tags: { a: 'b' }, properties: { customRules: wrap(rules) } });
    writeFileSync(join(dir, 'policy'), JSON.stringify(policy([own, { name: 'Crawlgate99Old', matchConditions: [] }])));
    const env = { POLICY_ID: `/subscriptions/1/providers/Microsoft.Network/${kind}WebApplicationFirewallPolicies/p` };
    const apply = () =>
      withStandIn('azure.sh', dir, 'az', 'case "$*" in *"method put"*) cat >policy;; *) cat policy;; esac', env);

    expect((await apply()).calls).toEqual(
      ['get', 'put'].map((verb) => expect.stringMatching(`${verb} .*api-version=${version}`)),
    );
    const [written] = Object.values(await render(type, [BOTS]));
    expect(JSON.parse(readFileSync(join(dir, 'policy'), 'utf8'))).toEqual(policy([own, ...(written.rules ?? written)]));
    expect(await apply()).toMatchObject({ all: 'unchanged', calls: [expect.stringContaining('get')] });
  });

  test('cloud-armor.sh changes only what differs inside its block', async () => {
    const list = listOf('bots', 21);
    const dir = await exported('cloud-armor', list);
    const rules = [
      (await render('cloud-armor', [list]))['rule-1000.json'],
      ...[5, 1001, 1007].map((priority) => ({ priority })),
    ];
    writeFileSync(join(dir, 'policy'), JSON.stringify({ rules }));
    const { calls, exitCode } = await withStandIn('cloud-armor.sh', dir, 'gcloud', 'cat policy', { POLICY: 'p' });
    expect(calls.map((call) => /rules (\w+ \d+)/.exec(call)?.[1])).toEqual([
      undefined,
      'update 1001',
      'create 1002',
      'delete 1007',
    ]);
    expect([calls[2], exitCode]).toEqual([expect.stringContaining('--src-ip-ranges=11.0.20.0/27 '), 0]);
  });

  test.each([
    ['completed', 0],
    ['failed', 1],
  ])('cloudflare.sh creates the list, and exits by whether its write has %s', async (status, code) => {
    const api = `case "$*" in
      *bulk_operations/op) echo '{"result":{"status":"${status}"}}';;
      *PUT*bots.items.json*/new/items) echo '{"result":{"operation_id":"op"}}';;
      *bots.list.json*) echo '{"result":{"id":"new"}}';;
      *) echo '{"result":[{"name":"other","id":"old"}]}';;
    esac`;
    const env = { ACCOUNT_ID: 'a', API_TOKEN: 's3cret' };
    const { calls, exitCode } = await withStandIn('cloudflare.sh', await exported('cloudflare'), 'curl', api, env);
    expect([calls.length, exitCode]).toEqual([4, code]);
    expect(calls.join()).not.toContain('s3cret');
  });
});

describe('ncloud-acg.tf', () => {
  needs('namespace', 'tofu');

  test.each([
    [false, 'Plan: 1 to add'],
    [true, 'default group'],
  ])('with is_default %s, the plan says "%s"', async (isDefault, words) => {
    // Naver's provider cannot be had offline, so built-in parts take the place of its data source and its resource.
    const recipe = readFileSync(join(APPLY, 'ncloud-acg.tf'), 'utf8')
      .replace(/^data .*?^}/ms, `locals { groups = [{ is_default = ${isDefault} }] }`)
      .replace('data.ncloud_access_control_group.crawlers', 'local.groups')
      .replace('ncloud_access_control_group_rule', 'terraform_data')
      .replace('access_control_group_no', 'input')
      .replace(/^ {2}dynamic .*?^ {2}}/ms, '');
    const dir = await exported('ncloud-acg');
    writeFileSync(join(dir, 'main.tf'), recipe);
    const host = await namespace();
    const command = ['tofu', `-chdir=${dir}`, 'plan', '-no-color', '-var', 'acg_numbers=["7"]'];
    const { all, exitCode } = await host.exec(command, {
      env: { HOME: dir, PATH: process.env.PATH },
      extendEnv: false,
    });
    expect([all.replace(/\s+/g, ' '), exitCode]).toEqual([expect.stringContaining(words), isDefault ? 1 : 0]);
  });
});
