import { between, DAY, MINUTE, type Time } from '../base/time.js';
import { type Alert, type Condition, idOf } from './alert.js';
import type { AlertState } from './alert-state.js';

/** A little under a day, so that a daily pass which runs a moment early still counts as a day later. */
export const NEARLY_A_DAY = DAY - 5 * MINUTE;

/** Something to tell people now. */
export interface News {
  condition: Condition;
  status: Alert['status'];
  time: Time;
}

type Active = AlertState['active'];

/** A condition alerts once, reminds daily, and announces its recovery. Unless `complete`, none has recovered. */
export function track(
  before: Active,
  standing: readonly Condition[],
  now: Time,
  complete: boolean,
): { active: Active; news: News[] } {
  const active: Active = [];
  const news: News[] = [];
  for (const old of before) {
    if (standing.some((condition) => idOf(condition) === old.id)) continue;
    if (complete) news.push({ condition: recoveryOf(old), status: 'resolved', time: now });
    else active.push(old);
  }
  for (const condition of standing) {
    const { kind, subject, title, variant = '' } = condition;
    const id = idOf(condition);
    const known = before.find((old) => old.id === id && old.variant === variant);
    // The clock may have been set back.
    if (known && Math.abs(between(known.time, now)) < NEARLY_A_DAY) {
      active.push(known);
      continue;
    }
    active.push({ id, kind, subject, title, time: now, variant });
    if (known) news.push({ condition: { ...condition, title: `Reminder: ${title}` }, status: 'reminder', time: now });
    else news.push({ condition, status: 'firing', time: now });
  }
  return { active, news };
}

function recoveryOf({ kind, subject, title }: Active[number]): Condition {
  const group = ['failed', 'held', 'stale', 'moved'].includes(kind) ? 'resolved' : undefined;
  return { kind, subject, severity: 'notice', title: `Resolved: ${title}`, lines: ['That is over.'], group };
}

/** One item for each cause, which names all its subjects and gives each distinct line once. */
export function byCause(news: readonly News[]): News[] {
  const groups = new Map<unknown, [News, ...News[]]>();
  for (const item of news) {
    const { kind, group } = item.condition;
    const key = group === undefined ? item : `${item.status} ${kind} ${group}`;
    groups.set(key, [...(groups.get(key) ?? []), item] as [News]);
  }
  return [...groups.values()].map((group) => ({
    ...group[0],
    condition: group.length > 1 ? combine(group) : group[0].condition,
  }));
}

function combine(group: readonly [News, ...News[]]): Condition {
  const conditions = group.map(({ condition }) => condition);
  const first = group[0].condition;
  const subject = [...new Set(conditions.map((condition) => condition.subject))].join(', ');
  const shared = first.lines.filter((line) => conditions.every(({ lines }) => lines.includes(line)));
  const own = conditions.flatMap(({ subject, lines }) =>
    lines.filter((line) => !shared.includes(line)).map((line) => `${subject}: ${line}`),
  );
  const title = first.title.replace(first.subject, `${group.length} sources`);
  return { ...first, subject, title, lines: [`They are ${subject}.`, ...own, ...shared] };
}
