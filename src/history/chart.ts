import { localMinute } from '../base/html/local-time.js';
import { html, type Markup } from '../base/html/markup.js';
import { FAMILIES, type Family } from '../base/ip/address.js';
import { grouped } from '../base/text.js';
import { between, DAY, type Time } from '../base/time.js';
import type { Words } from './messages.js';
import type { Size } from './report.js';

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [450, 110, 72, 8, 10, 26];

/** A pair of small charts for each list, since one list can be a hundred times the size of another. */
export function sizeCharts(sizes: ReadonlyMap<string, Size[]>, since: Time, until: Time, words: Words): Markup {
  const figures = [...sizes].flatMap(([list, steps]) =>
    FAMILIES.map((family) => chart(`${list}: ${words.units[family]}`, steps, family, since, until)),
  );
  return html`<div class="charts">${figures}</div>`;
}

/** A step line between the least and the greatest size. It is broken where the list was not in force, or is not on record. */
function chart(caption: string, steps: readonly Size[], family: Family, since: Time, until: Time): Markup {
  const length = Math.max(1, between(since, until));
  const sizes = steps.map((step) => Math.round(step[family]));
  const [lowest, highest] = [sizes.reduce((a, b) => Math.min(a, b)), sizes.reduce((a, b) => Math.max(a, b))];
  const share = (size: number): number => (highest === lowest ? 0.5 : (size - lowest) / (highest - lowest));
  const x = (time: Time): string => (LEFT + ((WIDTH - LEFT - RIGHT) * between(since, time)) / length).toFixed(1);
  const y = (size: number): string => (HEIGHT - BOTTOM - (HEIGHT - BOTTOM - TOP) * share(size)).toFixed(1);
  const line = steps.map((step, index) => {
    const start = steps[index - 1]?.until === step.from ? 'V' : `M${x(step.from)} `;
    return `${start}${y(Math.round(step[family]))}H${x(step.until)}`;
  });
  const levels = [...new Set([lowest, highest])].map(
    (size) => html`<path class="grid" d="M${LEFT} ${y(size)}H${WIDTH - RIGHT}"/>
<text x="${LEFT - 6}" y="${y(size)}" dy="4" text-anchor="end">${size < 1e7 ? grouped(size) : size.toExponential(3)}</text>`,
  );
  const dates = ['start', 'middle', 'end'].map((anchor, half) => {
    const time = new Date(Date.parse(since) + (length * half) / 2).toISOString();
    const label = length < 3 * DAY ? localMinute(time).slice(5) : localMinute(time).slice(0, 10);
    return html`<text x="${x(time)}" y="${HEIGHT - 5}" text-anchor="${anchor}">${label}</text>`;
  });
  return html`<figure><figcaption>${caption}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${caption}">${levels}${dates}<path class="size" d="${line}"/></svg></figure>`;
}
