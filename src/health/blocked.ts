import type { Condition } from '../alerts/alert.js';
import type { Config } from '../config/load.js';
import type { State } from '../state/state.js';

/** One condition for each list that the rules admitted, and no longer do. */
export function blockedConditions({ adminCommand }: Config, { stateFile }: State): Condition[] {
  const sets = Object.values(stateFile.rules ?? {}).flatMap((record) => Object.values(record.sets));
  const blocked = sets.flatMap(({ list, blocked }) => (blocked ? [{ list, ...blocked }] : []));
  return [...new Set(blocked.map(({ list }) => list))].map((list) => {
    const own = blocked.filter((found) => found.list === list);
    const fixes = new Set(own.flatMap((found) => found.fixes));
    return {
      kind: 'blocked',
      subject: list,
      severity: 'error',
      title: `${list}: blocked`,
      lines: [
        `The firewall's rules admitted it, and no longer do: ${own[0]?.cause}.`,
        `If your saved rules still admit it, reload them.${fixes.size > 0 ? ' Otherwise:' : ''}`,
        ...fixes,
        `Check:   ${adminCommand} doctor`,
        `If it is meant: ${adminCommand} forget --blocked ${list}`,
      ],
    };
  });
}
