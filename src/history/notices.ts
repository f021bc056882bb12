import type { Condition } from '../alerts/alert.js';
import { oneLine, plural, quote, shortDigest } from '../base/text.js';
import type { Config } from '../config/load.js';
import { OWN_ORIGIN } from '../sources/read.js';
import type { JournalEntry } from '../state/journal.js';

/** Who decided and why, as in `alice (sudo), for Bob: "CHG-42"`. */
export function describeDecider({
  actor = '',
  by,
  reason,
}: {
  actor?: string | undefined;
  by?: string | undefined;
  reason?: string | undefined;
}): string {
  return `${oneLine(actor)}${by ? `, for ${oneLine(by)}` : ''}${reason ? `: ${quote(reason, 500)}` : ''}`;
}

/** The alert that a journal entry is worth, if any. Those of kind `change` go only to channels that ask for them. */
export function noticeOf({ command }: Config, entry: JournalEntry): Condition | undefined {
  const subject = 'source' in entry ? entry.source : 'target' in entry ? entry.target : 'crawlgate';
  const notice = (
    kind: Condition['kind'],
    title: string,
    lines: string[],
    more: Partial<Condition> = {},
  ): Condition => ({ kind, subject, severity: 'notice', title: `${subject}: ${title}`, lines, ...more });
  const change =
    'file' in entry ? `${shortDigest(entry.digest)} is in force: +${entry.added} -${entry.removed} prefixes.` : '';
  const { reasons } = entry;
  switch (entry.action) {
    case 'first': {
      if (entry.origin === OWN_ORIGIN) return notice('first', 'own addresses taken', [change], { group: 'own' });
      const unguarded = `Its ${plural(entry.added, 'prefix', 'prefixes')} (${shortDigest(entry.digest)}) had no snapshot to be compared with.`;
      return notice(
        'first',
        'first snapshot taken',
        [unguarded, `If this source is not new here, its state was lost: see ${command} history`],
        { group: 'first' },
      );
    }
    case 'adopt':
      return notice(
        'adopt',
        'snapshot taken from an export',
        [...reasons, 'On a gateway this means that the state was lost.'],
        { group: 'adopt' },
      );
    case 'accept':
      return notice('change', 'change accepted', [change, ...reasons], { group: 'change' });
    case 'approve':
      return notice('approve', 'approved', [change, `By ${describeDecider(entry)}.`]);
    case 'rollback':
      return notice('rollback', 'rolled back', [
        change,
        `By ${describeDecider(entry)}.`,
        'Every change of it is held until the next approval.',
      ]);
    case 'configure':
      return reasons.length > 0
        ? notice('configure', 'what is admitted has been reconfigured', reasons, { severity: 'warning' })
        : undefined;
    case 'retire':
      return notice('retire', 'list removed', reasons, { severity: 'warning' });
    case 'drift':
      return notice(
        'drift',
        'drift found',
        [...reasons, 'crawlgate puts back what the snapshots say. Find out what changed it.'],
        { severity: 'warning' },
      );
    default:
      return undefined;
  }
}
