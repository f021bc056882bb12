import { localMinute } from '../../html/local-time.js';
import { html, type Markup } from '../../html/markup.js';
import { FAMILIES, type Family } from '../../ip/address.js';
import { grouped } from '../../text.js';
import { between, DAY, type Time } from '../../time.js';
import type { Words } from './messages.js';
import type { Size } from './report.js';

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [450, 130, 62, 8, 10, 22];

/** A pair of small charts for each list, since one list can be a hundred times the size of another. */
export function sizeCharts(sizes: ReadonlyMap<string, Size[]>, since: Time, until: Time, words: Words): Markup {
  const figures = [...sizes].flatMap(([list, steps]) =>
    FAMILIES.map((family) => chart(`${list}: ${words.units[family]}`, steps, family, since, until)),
  );
  return html`<div class="charts">${figures}</div>`;
}

/** A step line from zero up. It is broken where the list was not in force, or is not on record. */
function chart(caption: string, steps: readonly Size[], family: Family, since: Time, until: Time): Markup {
  const length = Math.max(1, between(since, until));
  const highest = Math.ceil(steps.reduce((most, step) => Math.max(most, step[family]), 1));
  const x = (time: Time): string => (LEFT + ((WIDTH - LEFT - RIGHT) * between(since, time)) / length).toFixed(1);
  const y = (size: number): string => (HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * size) / highest).toFixed(1);
  const line = steps.map((step, index) => {
    const start = steps[index - 1]?.until === step.from ? 'V' : `M${x(step.from)} `;
    return `${start}${y(step[family])}H${x(step.until)}`;
  });
  const levels = [0, highest].map(
    (size) => html`<path class="grid" d="M${LEFT} ${y(size)}H${WIDTH - RIGHT}"/>
<text x="${LEFT - 6}" y="${y(size)}" dy="4" text-anchor="end">${size < 1e7 ? grouped(size) : size.toExponential(1)}</text>`,
  );
  const dates = ['start', 'middle', 'end'].map((anchor, half) => {
    const time = new Date(Date.parse(since) + (length * half) / 2).toISOString();
    const label = length < 3 * DAY ? localMinute(time).slice(5) : localMinute(time).slice(0, 10);
    return html`<text x="${x(time)}" y="${HEIGHT - 5}" text-anchor="${anchor}">${label}</text>`;
  });
  return html`<figure><figcaption>${caption}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${caption}">${levels}${dates}<path class="size" d="${line}"/></svg></figure>`;
}
