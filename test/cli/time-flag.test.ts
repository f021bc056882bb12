import { expect, onTestFinished, test, vi } from 'vitest';
import { timeFlag } from '../../src/cli/time-flag.js';

test.each([
  ['30m', '2027-01-31T08:30:00.000Z'],
  ['1h', '2027-01-31T08:00:00.000Z'],
  ['7d', '2027-01-24T09:00:00.000Z'],
])('%s is that long ago', (age, time) => {
  vi.setSystemTime('2027-01-31T09:00Z');
  onTestFinished(() => void vi.useRealTimers());
  expect(timeFlag('--since', age, 'start')).toBe(time);
});

test.each(['1', '1M', '-1h', '1.5h', '999999d'])('%s is refused, with the forms that are taken', (text) => {
  expect(() => timeFlag('--since', text, 'start')).toThrow('1h or 7d');
});
