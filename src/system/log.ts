import { fstatSync } from 'node:fs';
import winston from 'winston';
import { printable } from '../text.js';

/** syslog's priorities, which are also the journal's. */
const LEVELS = { error: 3, warning: 4, notice: 5, info: 6 } as const;
export type Level = keyof typeof LEVELS;

/** The variable alone can be inherited, so compare it with where stderr really goes. */
function stderrIsJournal(): boolean {
  if (!process.env.JOURNAL_STREAM) return false;
  const { dev, ino } = fstatSync(2);
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

const toJournal = stderrIsJournal();

const logger = winston.createLogger({
  levels: LEVELS,
  transports: new winston.transports.Stream({ stream: process.stderr }),
  format: winston.format.printf(({ level, message }) => {
    const text = printable(String(message));
    return toJournal
      ? text.replace(/^/gm, `<${LEVELS[level as Level]}>`)
      : `${new Date().toISOString().slice(0, 19)}Z ${level}: ${text.replaceAll('\n', '\n  ')}`;
  }),
});

export function log(level: Level, message: string): void {
  logger.log({ level, message });
}
