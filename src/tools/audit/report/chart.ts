import { localMinute } from '../../../base/html/local-time.js';
import { html, type Markup } from '../../../base/html/markup.js';
import { grouped } from '../../../base/text.js';
import { HOUR } from '../../../base/time.js';
import { VERDICTS } from '../../../verdict/verdict.js';
import type { Messages } from './messages.js';
import { noCounts, type Report, total } from './report.js';

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [900, 250, 64, 40, 10, 26];
const MOST_BARS = 96;
/** Fakes stand on the axis, where their heights can be compared. */
const STACK = ['fake', 'genuine', 'customer', 'unknown'] as const;

/** Stacked bars of the requests by verdict, as inline SVG. Fakes are hatched, to survive a black-and-white print. */
export function chart(hours: Report['hours'], messages: Messages): Markup {
  // Hours since 1970 on the host's clock, so that a day's bar starts at its midnight.
  const numbers = hours.map(({ hour }) => Math.floor(Date.parse(`${localMinute(hour).replace(' ', 'T')}Z`) / HOUR));
  const [first = 0, last = 0] = [numbers[0], numbers.at(-1)];
  const step = roundHours((last - first + 1) / MOST_BARS);
  const start = first - (first % Math.min(step, 24));
  const bars = Array.from({ length: Math.floor((last - start) / step) + 1 }, noCounts);
  hours.forEach((counts, index) => {
    const bar = bars[Math.floor(((numbers[index] as number) - start) / step)];
    for (const verdict of VERDICTS) if (bar) bar[verdict] += counts[verdict];
  });

  const highest = Math.max(...bars.map(total));
  const unit = roundUp(highest / 4);
  const ticks = Array.from({ length: Math.ceil(highest / unit) + 1 }, (_, index) => index * unit);
  const y = (count: number): number => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * count) / (ticks.at(-1) as number);
  const slot = Math.min(100, (WIDTH - LEFT - RIGHT) / bars.length);
  const labelled = roundHours(step * Math.ceil(100 / slot));

  const grid = ticks.map(
    (tick) => html`<path class="grid" d="M${LEFT} ${y(tick).toFixed(1)}H${WIDTH - RIGHT}"/>
<text x="${LEFT - 8}" y="${(y(tick) + 4).toFixed(1)}" text-anchor="end">${grouped(tick)}</text>`,
  );
  const columns = bars.map((counts, index) => {
    const hour = start + index * step;
    const time = new Date(hour * HOUR).toISOString();
    const label = step < 24 ? `${time.slice(5, 10)} ${time.slice(11, 16)}` : time.slice(0, 10);
    const x = LEFT + index * slot;
    let below = 0;
    const parts = STACK.filter((verdict) => counts[verdict] > 0).map((verdict) => {
      below += counts[verdict];
      return html`<rect class="${verdict}" x="${(x + slot * 0.1).toFixed(1)}" width="${(slot * 0.8).toFixed(1)}"
 y="${y(below).toFixed(1)}" height="${(y(0) - y(counts[verdict])).toFixed(1)}"><title>${label} ${messages.verdicts[verdict]}: ${grouped(counts[verdict])}</title></rect>`;
    });
    const caption = html`<text x="${(x + slot / 2).toFixed(1)}" y="${HEIGHT - 8}" text-anchor="middle">${label}</text>`;
    return [parts, hour % labelled < step && caption];
  });
  const legend = VERDICTS.map(
    (verdict) =>
      html`<span><svg width="12" height="12"><rect class="${verdict}" width="12" height="12"/></svg> ${messages.verdicts[verdict]}</span>`,
  );
  return html`<figure><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${messages.headings.chart}">
<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M0 0h5v5H0z" fill="#b3261e"/><path d="M0 0h1.2v5H0z" fill="#f6c9c5"/></pattern>
${grid}${columns}</svg><figcaption>${legend}${messages.per(step)}</figcaption></figure>`;
}

/** The next span that divides a day, or is whole days. */
function roundHours(hours: number): number {
  return [1, 2, 3, 6, 12].find((size) => size >= hours) ?? 24 * Math.ceil(hours / 24);
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}
