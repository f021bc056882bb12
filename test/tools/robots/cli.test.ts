import { expect, test } from 'vitest';
import { local } from '../../support/host.js';
import { robots, saved } from './support.js';

const RULES = 'User-agent: *\nDisallow: /a\n\nUser-agent: Yeti\nDisallow: /민원\n';

test('agents stand side by side with their deciding lines, and a disallowed URL exits 4', async () => {
  const { stdout, exitCode } = await robots(['check', saved(RULES), '--url', '/a', '--url', '/민원']);
  expect(stdout.split('\n').slice(0, 6)).toEqual([
    'Googlebot           Yeti                URL',
    'disallowed, line 2  allowed             /a',
    'allowed             disallowed, line 5  /민원',
    '',
    'line 2: Disallow: /a',
    'line 5: Disallow: /민원',
  ]);
  expect(exitCode).toBe(4);
});

test('a warning leaves the exit code at 0, and a local file needs no configuration', async () => {
  const { stdout, exitCode } = await robots(['check', '-', '--config', '/missing.yaml', '--agent', 'yeti/1.1'], RULES);
  expect(stdout).toContain('Yeti follows the group for "Yeti" (line 4)');
  expect(stdout).toContain('warning: there is no Sitemap line');
  expect(exitCode).toBe(0);
});

test('a long list, saved on Windows, gives one result for each URL and agent, from a file or stdin', async () => {
  const urls = Array.from({ length: 1001 }, (_, index) => `https://a.example/${index % 2 ? 'a' : '"b\\'}${index}`);
  const list = `\uFEFF# pages\r\n\r\n${urls.join(' \r\n')}`;
  const results = urls.flatMap((url, index) => [
    { agent: 'Googlebot', url, allowed: index % 2 === 0, line: index % 2 ? 2 : null },
    { agent: 'Yeti', url, allowed: true, line: null },
  ]);
  for (const source of [saved(list, 'urls.txt'), '-']) {
    const { stdout } = await robots(['check', saved(RULES), '--urls', source, '--json'], list);
    expect(JSON.parse(stdout).results).toEqual(results);
  }
});

test.each([
  [['--urls', '-'], '/a\n\nwww.a.example/b\n', 'standard input, line 3: "www.a.example/b" is neither a path'],
  [['--urls', '-'], '/a\t200\n', 'line 1: "/a 200" holds a tab'],
  [['--urls', '-'], '\n', 'it holds no URL'],
  [['--urls', '-'], Buffer.from('\uFEFF/a\n', 'utf16le'), 'save it as UTF-8'],
  [['--urls', '-'], '/\n'.repeat(1_000_001), 'the limit is 1,000,000 lines'],
  [['--urls', '-', '--urls', '-'], '', 'read only once'],
  [['--agent', 'Googlebot,Yeti'], '', "is not one crawler's token"],
])('bad usage %# exits 2 and names the cause', async (args, input, message) => {
  const { stdout, stderr, exitCode } = await robots(['check', saved(RULES), ...args], input);
  expect({ stdout, stderr, exitCode }).toEqual({ stdout: '', stderr: expect.stringContaining(message), exitCode: 2 });
});

test.each([
  ['/missing/robots.txt', 1, 'no such file'],
  ['www.example.go.kr', 2, "neither a file nor a site's URL"],
])('%s is not taken for an empty file', async (target, exitCode, message) => {
  expect(await robots(['check', target])).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
});

test('a file cannot steer the terminal, or bury the result in warnings', async () => {
  const { stdout } = await robots(['check', '-'], `User-agent: *\nDisallow: / #\x1B[2J\n${'\x1B]0;x\n'.repeat(500)}`);
  expect(stdout).not.toContain('\x1B');
  expect(stdout).toContain('490 more warnings');
});

test('what generate prints can be piped into check', async () => {
  const made = await robots(['generate', '--only', 'Yeti', '--only', 'Googelbot', '--disallow', '/a']);
  expect(made.stderr).toContain('Googelbot is no crawler that crawlgate knows');
  const { stdout } = await local.crawlgate(['robots', 'check', '-', '--url', '/a', '--url', '/b', '--json'], {
    input: made.stdout,
  });
  expect(JSON.parse(stdout).results.map((result) => result.allowed)).toEqual([false, false, false, true]);
});
