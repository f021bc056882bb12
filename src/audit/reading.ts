import { quote } from '../text.js';
import { parseClient } from '../verdict/client.js';
import { type Sample, SHOWN_UNPARSED } from './scan/batch.js';
import type { Step } from './scan/logs.js';

const FORMATS = "crawlgate reads Apache's and nginx's combined format, and JSON lines from nginx and Caddy";

/** How the reading of one log went. */
export class Reading {
  lines = 0;
  unparsed = 0;
  readonly examples: { line: number; text: string }[] = [];
  readonly sample: Sample = { readable: false, hasAgent: false, hops: [] };
  #error: string | undefined;

  add({ batch, error }: Step): void {
    const { sample } = this;
    for (const { line, text } of batch.examples.slice(0, SHOWN_UNPARSED - this.examples.length)) {
      this.examples.push({ line: this.lines + line, text: decoded(text) });
    }
    this.lines += batch.lines;
    this.unparsed += batch.unparsed;
    sample.readable ||= batch.sample.readable;
    sample.hasAgent ||= batch.sample.hasAgent;
    sample.misfit ??= batch.sample.misfit;
    sample.hops.push(...batch.sample.hops);
    this.#error ??= error;
  }

  /**
   * Whether the log's ordinary visitors all come by way of a few peers, which are then proxies. One client can
   * forge X-Forwarded-For, but not for everyone else.
   */
  isProxied(): boolean {
    const { hops } = this.sample;
    const distinct = (key: 'peer' | 'forwarded'): number => new Set(hops.map((hop) => hop[key])).size;
    const relayed = hops.filter(({ forwarded }) => namesClient(forwarded)).length;
    // A balancer's own health checks name no client.
    return relayed >= 10 && relayed >= 0.75 * hops.length && distinct('forwarded') >= 2 * distinct('peer');
  }

  /** Why the log cannot be relied on. One whose agents are all "-" passes, if another log shows real ones. */
  problem(othersHaveAgents: boolean): string | undefined {
    const { readable, hasAgent, misfit } = this.sample;
    if (this.#error) return `it could not be read to its end: ${this.#error}`;
    if (hasAgent) return undefined;
    if (misfit !== undefined) return `${diagnose(misfit)}; ${FORMATS}`;
    return readable && !othersHaveAgents ? 'its User-Agent field is always empty, so no claim can be seen' : undefined;
  }
}

export function namesClient(forwarded: string): boolean {
  return forwarded.length > 1 && parseClient(forwarded.slice(forwarded.lastIndexOf(',') + 1).trim()) !== undefined;
}

function diagnose(line: string): string {
  if (line.includes('\0')) return 'its format is unknown: it is not UTF-8 text, nor gzip';
  if (/\r[^\r]/.test(line)) return 'its lines end in carriage returns alone; save it with line feeds';
  const shown = quote(decoded(line), 160);
  if (/^[\w-]+(\.[\w-]+)*\.[a-z]+ - \S+ \[/i.test(line)) return `it logs host names and not addresses, as in ${shown}`;
  if (/\] ".*" \d{3} [\d-]+( "[^"]*")?( "(https?:|[\d.]{7})[^"]*")?\s*$|^\{(?!.*agent).*\}\s*$/i.test(line)) {
    return `it has no User-Agent field in the usual place, as in ${shown}`;
  }
  return `its format is unknown, as in ${shown}`;
}

/** Log text as UTF-8. A character past one byte came from a JSON escape, and is text already. */
export function decoded(text: string): string {
  return text.replace(/[\x80-\xff]+/g, (bytes) => Buffer.from(bytes, 'latin1').toString());
}
