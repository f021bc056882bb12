import type { WriteStream } from 'node:tty';
import { grouped, plural } from '../text.js';
import type { Progress } from './audit.js';
import type { Log } from './scan/logs.js';

const CLEAR_LINE = '\r\x1b[K';

/** Keeps one line of a terminal up to date. A short run ends before it is first drawn. Gives the way to stop it. */
export function showProgress(terminal: WriteStream, logs: readonly Log[], progress: () => Progress): () => void {
  const size = logs.reduce((sum, log) => sum + (log.size ?? Number.NaN), 0);
  let drawn = false;
  const timer = setInterval(() => {
    const { bytes, lookups } = progress();
    const share = size > 0 ? ` (${Math.floor((100 * bytes) / size)}%)` : '';
    const dns = lookups > 0 ? `, asking DNS about ${plural(lookups, 'address', 'addresses')}` : '';
    terminal.write(`${CLEAR_LINE}Read ${grouped(Math.round(bytes / 1e6))} MB${share}${dns}`);
    drawn = true;
  }, 250).unref();
  return () => {
    clearInterval(timer);
    if (drawn) terminal.write(CLEAR_LINE);
  };
}
