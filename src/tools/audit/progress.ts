import { grouped } from '../../base/text.js';
import type { Log } from './scan/logs.js';

function percent(part: number, whole: number): string {
  return ` (${Math.min(100, Math.floor((100 * part) / whole))}%)`;
}

/** Gives the progress line for a number of bytes read. */
export function readingDescriber(logs: readonly Log[]): (bytes: number) => string {
  const size = logs.reduce((sum, log) => sum + (log.size ?? Number.NaN), 0);
  return (bytes) => `Read ${grouped(Math.round(bytes / 1e6))} MB${size > 0 ? percent(bytes, size) : ''}`;
}

export function describeJudging(done: number, total: number): string {
  return `Asking DNS${percent(done, total)}`;
}
