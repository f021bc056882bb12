import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { until } from '../support/host.js';
import { codeBlocks } from '../support/manual.js';

const PLAIN = "{ type: 'mine', render: ([list]) => ({ 'first.txt': list.ipv4[0] }) }";
const STACK = /^\s+at /m;

function withPlugin(source, entry = {}, others = []) {
  const module = entry.module ?? './mine.mjs';
  const gate = gateway({ exporters: [{ module, ...entry }, ...others] });
  const write = (text) => writeFileSync(join(gate.dir, module), text);
  if (source !== undefined) write(source);
  return { ...gate, write };
}

test.each([
  ['a plain object', `export default ${PLAIN}`, './mine.mjs'],
  ['an async function', `export default async () => (${PLAIN})`, './mine.mjs'],
  ['CommonJS', `module.exports = ${PLAIN}`, 'mine.cjs'],
  ['a file saved on Windows under a Korean name', `\ufeffexport default ${PLAIN}\r\n`, '내 파일 #1.mjs'],
])('a plug-in may be %s', async (_, source, module) => {
  const gate = withPlugin(source, { module });
  expect((await gate.run('sync')).exitCode).toBe(0);
  expect(gate.out('mine/first.txt')).toBe('66.249.0.0/27');
});

test("a function is handed the API, and its options are checked as a built-in exporter's are", async () => {
  const source = `export default ({ z, jsonText, chunk }) => ({
    type: 'mine',
    options: z.object({ size: z.int().default(50) }),
    render: ([list], { size }) => ({ 'sizes.json': jsonText(chunk(list.ipv4, size).map((part) => part.length)) }),
  })`;
  const gate = withPlugin(source);
  await gate.run('sync');
  expect(JSON.parse(gate.out('mine/sizes.json'))).toEqual([50, 30]);
  const { exitCode, stderr } = await withPlugin(source, { size: 'big', sise: 1 }).run('sync');
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/exporters\[0\].size: expected number[\s\S]*exporters\[0\].sise: unknown key/);
});

test("the manual's plug-in and its configuration write the file that it names", async () => {
  const block = (language) => codeBlocks('plugins.md', language)[0];
  const gate = withPlugin(block('js'), parse(block('yaml')).exporters[0]);
  expect((await gate.run('sync')).exitCode).toBe(0);
  expect(gate.out('csv/google_crawlers.csv')).toMatch(/^66\.249\.0\.0\/27,log$/m);
});

test('a plug-in gets the model of the live verdicts', async () => {
  const render = '(lists, options, { verdicts }) => ({ model: JSON.stringify(verdicts()) })';
  const gate = withPlugin(`export default { type: 'mine', render: ${render} }`);
  await gate.run('sync');
  expect(JSON.parse(gate.out('mine/model')).groups[0]).toMatchObject({
    name: 'Googlebot',
    genuine: expect.arrayContaining(['66.249.0.0/27']),
    fakeUntil: expect.stringContaining('T00:00'),
  });
});

test('a plug-in that changes its input changes nothing for the other exporters', async () => {
  const source = "export default { type: 'mine', render([list]) { list.ipv4.length = 0; return { a: '' } } }";
  const gate = withPlugin(source, {}, [{ type: 'text' }]);
  await gate.run('sync');
  expect(gate.out('text/google_crawlers.txt')).toContain('66.249.0.0/27');
});

test.each([
  ['is missing', undefined, /cannot read .*mine.mjs: no such file/],
  ['has a syntax error', 'export default {', /mine.mjs failed to load: Unexpected end of input/],
  ['throws on load', "throw new Error('no\\x1b[2J licence')", /failed to load: no\\u001b\[2J licence/],
  ['throws in its function', 'export default () => { throw null }', /failed to load: null/],
  ['never finishes loading', 'await new Promise(() => {})', /it took over 10 seconds/],
  ['imports a package that is not there', "import 'crawlgate'", /export a function that takes the API/],
  ['has no default export', `export const mine = ${PLAIN}`, /not an exporter: expected an object with type and render/],
  ['has no render', "export default { type: 'mine' }", /render: expected a function/],
  ['misspells a key', `export default { ...${PLAIN}, option: {} }`, /Unrecognized key: "option"/],
  ['has a path for a type', `export default { ...${PLAIN}, type: '../x' }`, /type: expected lower-case/],
  ['takes a built-in type', `export default { ...${PLAIN}, type: 'json' }`, /no built-in exporter has/],
  ['has options that are no schema', `export default { ...${PLAIN}, options: { a: 1 } }`, /options: expected z.object/],
  ['redefines dir', `export default ({ z }) => ({ ...${PLAIN}, options: z.object({ dir: z.any() }) })`, /no key named/],
  [
    'refines its options as a whole',
    `export default ({ z }) => ({ ...${PLAIN}, options: z.object({}).refine(() => false) })`,
    /single keys/,
  ],
])('a plug-in that %s is a configuration error that names the cause', async (_, source, message) => {
  const { exitCode, stderr } = await withPlugin(source).run('sync');
  expect(stderr).toMatch(message);
  expect(stderr).toContain('exporters[0].module: ');
  expect(stderr).not.toMatch(STACK);
  expect(exitCode).toBe(2);
});

test.each([
  ["() => { throw new Error('too many') }", 'too many'],
  ...['undefined', "'text'", "['a']", '({})', "new Map([['a', 'b']])"].map((junk) => [
    `() => ${junk}`,
    'gave no files',
  ]),
  ["async () => { throw new Error('late') }", 'must not be async'],
  ["() => ({ 'a.json': { b: 1 } })", 'neither text nor bytes for "a.json"'],
  ["() => ({ 'a/b': '' })", '"a/b" is not a plain file name'],
  ["() => ({ '..': '' })", '".." is not a plain file name'],
])('a render of %s fails alone, and the old files stay', async (render, message) => {
  const gate = withPlugin(`export default ${PLAIN}`, {}, [{ type: 'text' }]);
  await gate.run('sync');
  const before = gate.exported();
  gate.write(`export default { type: 'mine', render: ${render} }`);
  const { exitCode, data, stderr } = await gate.json('sync');
  expect(data.exporters).toMatchObject([
    { status: 'failed', reasons: [expect.stringContaining(message)] },
    { status: 'unchanged' },
  ]);
  expect(stderr).not.toMatch(STACK);
  expect(exitCode).toBe(1);
  expect(gate.exported()).toEqual(before);
});

test('a live.read that never settles fails that exporter, and holds up neither another nor the exit', async () => {
  const gate = gateway({ exporters: [{ type: 'json' }] });
  await gate.run();
  const live = '{ read: () => new Promise(() => setInterval(() => {}, 1000)), apply() {} }';
  writeFileSync(
    join(gate.dir, 'stuck.mjs'),
    `export default { type: 'stuck', render: () => ({ a: '' }), live: ${live} };`,
  );
  gate.configure({ exporters: [{ module: './stuck.mjs', apply: true }, { type: 'json' }] });
  gate.publish({ 'common-crawlers': SAMPLE['common-crawlers'].slice(1) });
  const run = gate.run();
  await until(() => !gate.out('json/ranges.json').includes('66.249.0.0/27'), 15);
  expect(await run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('live.read took over 20 seconds') });
});
