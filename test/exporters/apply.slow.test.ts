import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempDir } from '../support/cleanup.js';
import { namespace, until } from '../support/host.js';
import { lacking, ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { AWS_NEEDS, awsHost } from './aws.js';
import { cloudMock, MOCK } from './cloud-mock.js';
import { listOf, render } from './support.js';

const APPLY = join(ROOT, 'examples/apply');
const BOTS = { name: 'bots', sources: ['bots'], ipv4: ['192.0.2.0/27'], ipv6: ['2001:db8:0:a::/64'] };

/** A folder with an exporter's files. */
async function exported(type, list = BOTS, options = {}) {
  const dir = tempDir();
  for (const [name, content] of Object.entries(await render(type, [list], options))) {
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return dir;
}

/** The same, once the operator has removed the last of a list's own addresses. */
const emptied = (type) => exported(type, { name: 'bots', sources: ['office'], ipv4: [], ipv6: [] });

/** Runs a script with nothing of the user's environment, which could name a real account. */
function apply(host, script, dir, env) {
  const bare = { HOME: tempDir(), PATH: process.env.PATH };
  return host.exec([join(APPLY, script), dir], { env: { ...bare, ...env }, extendEnv: false });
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
    const applySets = (dir, more = {}) => apply(host, 'aws-wafv2.sh', dir, { ...env, ...more });
    const create = (Name, IPAddressVersion, Addresses) =>
      call('CreateIPSet', { Name, Scope: 'REGIONAL', IPAddressVersion, Addresses });
    await create('bots_v6', 'IPV6', ['2001:0DB8:0000:000a:0000:0000:0000:0000/64']);
    await create('bots_v4', 'IPV4', ['203.0.113.0/24']);
    const rival = host.start([process.execPath, '-e', RIVAL]);
    await until(() => rival.output().includes('ready'));

    const result = await applySets(await exported('aws-wafv2'), { AWS_ENDPOINT_URL: 'http://127.0.0.1:5001' });
    expect(result).toMatchObject({
      all: 'bots_v4: updated\n  - 198.51.100.0/24\n  + 192.0.2.0/27\nbots_v6: unchanged',
      exitCode: 0,
    });
    expect(rival.output().match(/(Update|Create).*/g)).toEqual(['UpdateIPSet 400', 'UpdateIPSet 200']);
    expect((await ipSet('bots_v4')).Addresses).toEqual(BOTS.ipv4);

    const global = await exported('aws-wafv2', { ...BOTS, ipv4: [] }, { scope: 'CLOUDFRONT' });
    expect((await applySets(global)).all).toBe('bots_v6: created');
    expect((await ipSet('bots_v6', 'CLOUDFRONT', 'us-east-1')).Addresses).toEqual(BOTS.ipv6);
    expect((await applySets(await emptied('aws-wafv2'))).all).toContain('bots_v4: updated\n  - 192.0.2.0/27');
    expect((await ipSet('bots_v6')).Addresses).toEqual([]);
    expect(await applySets(tempDir())).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is missing') });
  });
});

describe('cloud-armor.sh, with the real gcloud and a mock', () => {
  needs('namespace', 'jq', 'gcloud');

  test('changes only what differs inside its block, and prints the ranges', { timeout: 120_000 }, async () => {
    const list = listOf('bots', 21);
    const files = await render('cloud-armor', [list]);
    const byHand = (priority) => ({ priority, match: { config: { srcIpRanges: [`198.51.100.${priority % 100}`] } } });
    const rules = [byHand(5), files['rule-1000.json'], byHand(1001), byHand(1007)];
    const { host, store } = await cloudMock({ rules }, (method, url, body, store) => {
      const action = url.pathname.split('/').at(-1);
      const priority = Number(url.searchParams.get('priority') ?? body.priority);
      if (action === 'p') return { name: 'p', rules: store.rules };
      if (action === 'getRule') return store.rules.find((rule) => rule.priority === priority);
      if (method === 'POST' && action.endsWith('Rule')) store.writes.push([action, priority, body.match]);
      return {
        name: 'op',
        status: 'DONE',
        operationType: action,
        targetLink: url.href.replace(/\/\w+Rule.*/, ''),
        selfLink: `${url.origin}/compute/v1/projects/test/global/operations/op`,
      };
    });
    const env = {
      POLICY: 'p',
      CLOUDSDK_CONFIG: tempDir(),
      CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: `${MOCK}/compute/v1/`,
      CLOUDSDK_AUTH_DISABLE_CREDENTIALS: 'true',
      CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false',
      CLOUDSDK_CORE_PROJECT: 'test',
      CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: 'true',
    };
    const result = await apply(host, 'cloud-armor.sh', await exported('cloud-armor', list), env);
    expect(result.exitCode, result.all).toBe(0);
    expect(store().writes).toEqual([
      ['patchRule', 1001, files['rule-1001.json'].match],
      ['addRule', 1002, files['rule-1002.json'].match],
      ['removeRule', 1007, null],
    ]);
    expect(result.stdout.split('\n')).toEqual([
      '  - 198.51.100.1',
      '  - 198.51.100.7',
      ...list.ipv4.slice(10).map((cidr) => `  + ${cidr}`),
    ]);

    expect((await apply(host, 'cloud-armor.sh', await emptied('cloud-armor'), env)).exitCode).toBe(0);
    expect(store().writes.slice(3)).toEqual([1000, 1001, 1007].map((priority) => ['removeRule', priority, null]));
  });
});

describe('cloud-armor.sh, with a stand-in for gcloud', () => {
  needs('namespace', 'jq');

  test('unlists no range that moves to an earlier or a later rule', async () => {
    const all = listOf('bots', 61);
    const without = (...gone) => ({ ...all, ipv4: all.ipv4.filter((_, at) => !gone.includes(at)) });
    const [before, after] = [without(0, 1), without(33, 34, 35, 36)];
    const rules = Object.values(await render('cloud-armor', [before])).filter(({ match }) => match);
    const bin = tempDir();
    const gcloud = `#!/bin/sh
    if [ "$3" = describe ]; then echo '${JSON.stringify([{ rules }])}'; else echo "$*" >>${bin}/calls; fi`;
    writeFileSync(join(bin, 'gcloud'), gcloud, { mode: 0o755 });
    const env = { POLICY: 'p', PATH: `${bin}:${process.env.PATH}` };
    await apply(await namespace(), 'cloud-armor.sh', await exported('cloud-armor', after), env);

    const live = new Map(rules.map(({ priority, match }) => [priority, match.config.srcIpRanges]));
    const listed = () => [...live.values()].flat();
    for (const call of readFileSync(join(bin, 'calls'), 'utf8').trim().split('\n')) {
      live.set(Number(call.split(' ')[4]), /--src-ip-ranges=(\S+)/.exec(call)?.[1].split(',') ?? []);
      expect(listed(), call).toEqual(expect.arrayContaining(without(0, 1, 33, 34, 35, 36).ipv4));
    }
    expect(listed()).toEqual(after.ipv4);
  });
});

// Debian's az takes 600 MB and minutes to install, so this is left out where it is missing, even in CI.
describe.skipIf(lacking(['az']).length > 0)('azure.sh, with the real az and a mock', () => {
  needs('namespace', 'jq');

  test.each([
    ['azure-app-gateway', 'ApplicationGateway', '2025-05-01', (rules) => rules],
    ['azure-front-door', 'frontdoor', '2025-11-01', (rules) => ({ rules })],
  ])('replaces only its own rules for %s, and writes once', { timeout: 120_000 }, async (type, kind, version, wrap) => {
    const own = { name: 'Mine', priority: 1 };
    const old = {
      name: 'Crawlgate99Old',
      matchConditions: [{ matchVariable: 'SocketAddr', matchValue: ['198.51.100.7'] }],
    };
    const policy = (rules) => ({ etag: 'W/"7"', tags: { a: '한글' }, properties: { customRules: wrap(rules) } });
    const { host, store } = await cloudMock({ policy: policy([own, old]) }, (method, url, body, store, headers) => {
      if (url.pathname === '/token') return { access_token: 'dummy', token_type: 'Bearer', expires_on: '4000000000' };
      if (method === 'PUT') Object.assign(store, { policy: body }).writes.push(url.search, headers['if-match']);
      return store.policy;
    });
    // A cloud at the mock's address, and a login whose tokens come from the mock too.
    const home = tempDir();
    const login = { name: 'systemAssignedIdentity', type: 'servicePrincipal', assignedIdentityInfo: 'MSI' };
    const subscription = {
      id: '1',
      name: 'test',
      tenantId: '1',
      isDefault: true,
      state: 'Enabled',
      environmentName: 'mock',
      user: login,
    };
    writeFileSync(join(home, 'azureProfile.json'), JSON.stringify({ subscriptions: [subscription] }));
    writeFileSync(join(home, 'config'), '[cloud]\nname = mock\n[core]\ncollect_telemetry = no\n');
    const endpoints = ['resource_manager', 'active_directory', 'active_directory_resource_id'];
    writeFileSync(
      join(home, 'clouds.config'),
      `[mock]\n${endpoints.map((name) => `endpoint_${name} = ${MOCK}/\n`).join('')}`,
    );
    const env = {
      POLICY_ID: `/subscriptions/1/providers/Microsoft.Network/${kind}WebApplicationFirewallPolicies/p`,
      AZURE_CONFIG_DIR: home,
      MSI_ENDPOINT: `${MOCK}/token`,
    };
    const dir = await exported(type);

    const first = await apply(host, 'azure.sh', dir, env);
    expect(first.stdout, first.all).toContain('updated\n  - 198.51.100.7\n  + 192.0.2.0/27');
    expect(await apply(host, 'azure.sh', dir, env)).toMatchObject({ stdout: 'unchanged', exitCode: 0 });
    const [written] = Object.values(await render(type, [BOTS]));
    expect(store()).toEqual({
      policy: policy([own, ...(written.rules ?? written)]),
      writes: [`?api-version=${version}`, 'W/"7"'],
    });
    await apply(host, 'azure.sh', await emptied(type), env);
    expect(store().policy).toEqual(policy([own]));
  });
});

describe('cloudflare.sh, with a stand-in for curl', () => {
  needs('namespace', 'jq');

  test.each([
    ['completed', '198.51.100.7', 0, 'bots: updated\n  - 198.51.100.7\n  + 192.0.2.0/27'],
    ['failed', '198.51.100.7', 1, ''],
    ['failed', '192.0.2.0/27', 0, 'bots: unchanged'],
    ['completed', '192.0.2.0/27', 0, 'bots: updated\n  - 2001:db8:0:a::/64\n  - 192.0.2.0/27', emptied],
  ])(
    'if a write has %s and the list holds %s, it exits %i',
    async (status, found, exitCode, stdout, files = exported) => {
      const bin = tempDir();
      const api = `#!/bin/sh
    echo "$*" >>${bin}/calls
    case "$*" in
      *bulk_operations/op) echo '{"result":{"status":"${status}"}}';;
      *PUT*bots.items.json*/new/items) echo '{"result":{"operation_id":"op"}}';;
      *cursor=next*/new/items) echo '{"result":[{"ip":"${found}"}]}';;
      */new/items) echo '{"result":[{"ip":"2001:db8:0:a::/64"}],"result_info":{"cursors":{"after":"next"}}}';;
      *bots.list.json*) echo '{"result":{"id":"new"}}';;
      *) echo '{"result":[{"name":"other","id":"old"}]}';;
    esac`;
      writeFileSync(join(bin, 'curl'), api, { mode: 0o755 });
      const env = { ACCOUNT_ID: 'a', API_TOKEN: 's3cret', PATH: `${bin}:${process.env.PATH}` };
      const result = await apply(await namespace(), 'cloudflare.sh', await files('cloudflare'), env);
      expect(result).toMatchObject({ exitCode, stdout });
      expect(readFileSync(join(bin, 'calls'), 'utf8')).not.toContain('s3cret');
    },
  );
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
