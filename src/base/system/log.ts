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

export type LogFormat = 'text' | 'json';

/** What a line is about. The text log leaves these out, since its messages name them. */
export type LogFields = Partial<
  Record<'source' | 'exporter' | 'channel' | 'digest' | 'kind' | 'status', string | undefined>
>;

const toJournal = stderrIsJournal();
const { combine, json, printf, timestamp } = winston.format;

const text = printf(({ level, message, timestamp }) =>
  toJournal
    ? String(message)
    : `${String(timestamp).slice(0, 19)}Z ${level}: ${String(message).replaceAll('\n', '\n  ')}`,
);

/** The journal takes a line's priority from a prefix, which it removes. */
const finish = printf((info) => {
  const lines = printable(String(info[Symbol.for('message')]));
  return toJournal ? lines.replace(/^/gm, `<${LEVELS[info.level as Level]}>`) : lines;
});

const FORMATS = { text: combine(timestamp(), text, finish), json: combine(timestamp(), json(), finish) };

const logger = winston.createLogger({
  levels: LEVELS,
  transports: new winston.transports.Stream({ stream: process.stderr }),
  format: FORMATS.text,
});

export function setLogFormat(format: LogFormat): void {
  logger.format = FORMATS[format];
}

export function log(level: Level, message: string, fields: LogFields = {}): void {
  logger.log({ ...fields, level, message });
}
