import { expect, test } from 'vitest';
import { parseLine } from '../../src/audit/scan/formats.js';

function timeOf(time) {
  const line = `${JSON.stringify({ remote_addr: '192.0.2.1', http_user_agent: 'Googlebot', time })}\n`;
  return new Date(parseLine(line, 0, line.length - 1)?.time ?? Number.NaN).toJSON();
}

test('a line gets its own time, whatever the line before it had', () => {
  const times = [
    ['21/Aug/2026:14:45:42 +0000', '2026-08-21T14:45:42.000Z'],
    ['21/Aug/2026:14:03:09 +0000', '2026-08-21T14:03:09.000Z'],
    ['21/Aug/2026:14:03:09 +0530', '2026-08-21T08:33:09.000Z'],
    ['21/Aug/2026:15:00:00 +0530', '2026-08-21T09:30:00.000Z'],
    ['21/Aug/2026:15:61:00 +0530', null],
    ['21/Aug/2026:15:0x:00 +0530', null],
    ['2026-08-21T14:59:59Z', '2026-08-21T14:59:59.000Z'],
    ['2026-08-21T14:00:01.250Z', '2026-08-21T14:00:01.250Z'],
    ['2026-08-21T14:45+09:00', '2026-08-21T05:45:00.000Z'],
    ['1787323542.5', '2026-08-21T14:45:42.500Z'],
  ];
  for (const [before] of times) {
    for (const [text, expected] of times) {
      timeOf(before);
      expect(timeOf(text), `${text} after ${before}`).toBe(expected);
    }
  }
});
