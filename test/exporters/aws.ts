import { tempDir } from '../support/cleanup.js';
import { namespace, until } from '../support/host.js';

export const AWS_NEEDS = ['namespace', '/usr/bin/aws', 'moto_server', 'curl', 'jq'];
export const REGION = 'ap-northeast-2';

/** A host with no route out, with moto on its loopback. `env` points Debian's AWS CLI there, with dummy keys. */
export async function awsHost() {
  const host = await namespace();
  const env = {
    HOME: tempDir(),
    PATH: `/usr/bin:${process.env.PATH}`,
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_DEFAULT_REGION: REGION,
    AWS_ENDPOINT_URL: 'http://127.0.0.1:5000',
  };
  host.start(['moto_server', '-H', '127.0.0.1', '-p', '5000'], { env, extendEnv: false });

  /** Calls moto by curl, which starts far sooner than the CLI. */
  async function call(action, body, region = REGION) {
    const headers = [
      `X-Amz-Target: AWSWAF_20190729.${action}`,
      'Content-Type: application/x-amz-json-1.1',
      `Authorization: AWS4-HMAC-SHA256 Credential=dummy/20270101/${region}/wafv2/aws4_request, SignedHeaders=host, Signature=0`,
    ];
    const command = ['curl', '-fsS', ...headers.flatMap((header) => ['-H', header]), '-d', JSON.stringify(body)];
    return JSON.parse((await host.exec([...command, env.AWS_ENDPOINT_URL], { reject: true })).stdout);
  }

  /** A set with its lock token, which changes with every write. */
  async function ipSet(Name, Scope = 'REGIONAL', region = REGION) {
    const found = (await call('ListIPSets', { Scope }, region)).IPSets.find((set) => set.Name === Name);
    if (!found) return undefined;
    const { IPSet, LockToken } = await call('GetIPSet', { Name, Scope, Id: found.Id }, region);
    return { ...IPSet, LockToken };
  }

  await until(() => call('ListIPSets', { Scope: 'REGIONAL' }), 90);
  return { host, env, call, ipSet };
}
