import type { WriteStream } from 'node:tty';
import { grouped, plural } from '../../base/text.js';

const CLEAR_LINE = '\r\x1b[K';
const REDRAW_MS = 250;

export interface ProgressLine {
  show(text: string): void;
  clear(): void;
}

/** Keeps one line of a terminal up to date. Work that is quick, or not on a terminal, draws nothing. */
export function progressLine(stream: WriteStream): ProgressLine {
  let text = '';
  let drawn = false;
  const draw = (): void => {
    stream.write(CLEAR_LINE + text);
    drawn = true;
  };
  const timer = stream.isTTY ? setInterval(draw, REDRAW_MS).unref() : undefined;
  return {
    show(next: string): void {
      text = next;
    },
    clear(): void {
      clearInterval(timer);
      if (drawn) stream.write(CLEAR_LINE);
    },
  };
}

export function describeProgress(judged: number, done: number, total: number): string {
  const before = judged > 0 ? `Judged ${plural(judged, 'address', 'addresses')}. ` : '';
  return `${before}Asking DNS: ${grouped(done)} of ${grouped(total)}`;
}
