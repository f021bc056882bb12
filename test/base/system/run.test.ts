import { expect, test } from 'vitest';
import { UnreadableError } from '../../../src/base/errors.js';
import { run } from '../../../src/base/system/run.js';

test('a program gets its input, and may leave it unread', async () => {
  expect(await run('cat', [], { input: 'a\nb\n' })).toBe('a\nb');
  expect(await run('true', [], { input: 'x'.repeat(1 << 20) })).toBe('');
});

test.each([
  ['echo first >&2; echo second >&2; exit 1', 'sh failed: first'],
  ['exit 7', 'sh failed: exit code 7'],
  ['kill -TERM $$', 'sh failed: SIGTERM'],
])('the failure of %j is named', (script, message) => expect(run('sh', ['-c', script])).rejects.toThrow(message));

test('a missing program is one that cannot be asked', () =>
  expect(run('no-such-program', [])).rejects.toBeInstanceOf(UnreadableError));

test('the time limit holds when a child of the program keeps its output open', () =>
  expect(run('sh', ['-c', 'while echo; do sleep 0.1; done & wait'], { timeoutSeconds: 0.3 })).rejects.toThrow(
    'sh did not finish within 0.3 s',
  ));
