import type { Located } from './entries.js';
import type { ReadStatement } from './statement-entries.js';
import { DEFAULT, STAND_IN } from './words.js';

const WORD = new RegExp(
  String.raw`(?<![\w.*/-])(?:${STAND_IN}|(\.?(?:[\w*-]+\.)+[a-z]{2,}|localhost))(?![\w.*/-])`,
  'giu',
);
/** The words after which any product expects a client, as `leadOf` writes them. */
const CLIENT_LEAD =
  /(?:^| )(?:from|-s|saddr|allow(?: in)?|allowed|permit(?: ip| tcp)?|pass(?: in)?|^all|(?:source|src|remote|client|allowed) ?(?:ip|addr|address)? ?(?:prefix|range|cidr)?(?:e?s)?|^(?:ip|cidr|address)(?:e?s)?)$/;
/** A word among the addresses of one line, which stand as NUL here. */
const AMONG_ADDRESSES = new RegExp(
  String.raw`\0[\s,"']+(${STAND_IN})(?=[,"']|\s*(?:$|\0))|(?<![\w.*/-])(${STAND_IN})["']?,[\s"']*\0`,
  'iu',
);
/** A rule that opens a web port or a whole chain. */
const OPEN_PORT =
  /^[^:="]*\b(?:d?ports?|allow(?: in)?)[ {]+(?:\w+, ?){0,15}(?:80|443|https?)\b|-[AI] INPUT (?:-p tcp )?-j ACCEPT/;
const HAS_CLIENT = /(?<![a-z])(?:-s|-i|iif\w*|from|saddr|src|source)\b|[@$]/i;
const OPEN_DEFAULT =
  /unlisted\W+true|\bdefault[ _-]?(?:action|policy)?\W+(?:allow|accept|permit)\b(?!\W+(?:outgoing|routed))/i;

/**
 * Finds what lets clients in without a whole address: `any`, `34/8` or a host name where an address belongs, a rule with no
 * client, and a default that allows. A statement that `admitsNobody`, such as a last rule that denies, may have them.
 */
export function findStandIns(
  statements: readonly ReadStatement[],
  admitsNobody: (statement: ReadStatement) => boolean,
): Located[] {
  const leads = new Set<string>();
  const values = new Set<string>();
  for (const statement of statements) {
    const { text, found } = statement;
    if (!found[0]) continue;
    leads.add(leadOf(statement, text.indexOf(found[0].text)));
    values.add(valueIn(statement));
  }

  const opensToAll = (statement: ReadStatement): boolean => {
    const { key, text, permits, holdsAddress } = statement;
    if (OPEN_DEFAULT.test(text)) return true;
    if (holdsAddress || admitsNobody(statement)) return false;
    // As in nginx's `geo`, when the default has the value of the entries.
    if (DEFAULT.test(text)) return values.has(valueIn(statement));
    return (
      (permits || text.startsWith('pass in')) && (DEFAULT.test(key) || (OPEN_PORT.test(text) && !HAS_CLIENT.test(text)))
    );
  };

  return statements.flatMap((statement) => {
    const { text, line, found } = statement;
    const find = found.length > 0 ? amongAddresses : inPlaceOfAddress;
    const word = admitsNobody(statement) ? undefined : find(statement, leads);
    if (word) return { text: word, index: 0, line, fault: 'is not an address, and may allow others' };
    return opensToAll(statement) ? { text: text.trim(), index: 0, line, fault: 'may allow everyone' } : [];
  });
}

/** A word that follows the same words as an address elsewhere in the file, or words that always come before a client. */
function inPlaceOfAddress(statement: ReadStatement, leads: ReadonlySet<string>): string | undefined {
  const text = statement.text.slice(0, 500);
  for (const { 0: word, 1: hostName, index } of text.matchAll(WORD)) {
    const lead = leadOf(statement, index);
    // A title may start with "All", "1." or "*". An entry such as `10/8` may have a label after it.
    const startsTitle = !/\p{L}/u.test(text.slice(0, index)) && /^ +\D/.test(text.slice(index + word.length).trimEnd());
    if (startsTitle && !/^(?:any|\*\.|\d+\/)/.test(word)) continue;
    if (hostName ? lead && leads.has(lead) : leads.has(lead) || CLIENT_LEAD.test(lead)) return word;
  }
  return undefined;
}

/** One address with a word after it is no list: `permit ip 66.249.64.0/27 any`. */
function amongAddresses({ source, text, found }: ReadStatement): string | undefined {
  if (found.length < 2 && !source.block.owner && !/(?:, \S{1,20}| ALL)$/.test(text)) return undefined;
  let [rest, end] = ['', 0];
  for (const each of found) {
    const start = text.indexOf(each.text, end);
    if (start < 0) break;
    rest += `${text.slice(end, start)}\0`;
    end = start + each.text.length;
  }
  return AMONG_ADDRESSES.exec(rest + text.slice(end))
    ?.slice(1)
    .join('');
}

/** The last three words before a place in a statement. For an item of a list, they are those of the list's key. */
function leadOf({ text, key }: ReadStatement, index: number): string {
  const wordsOf = (piece: string): string[] | null =>
    piece
      .slice(-60)
      .toLowerCase()
      .match(/(?<!\S)-s\b|\p{L}+/gu);
  return (wordsOf(text.slice(0, index)) ?? wordsOf(key) ?? []).slice(-3).join(' ');
}

/** A statement's last word, with its list's key. */
function valueIn({ key, text }: ReadStatement): string {
  return `${key} ${text.trimEnd().slice(-40).replaceAll('"', '').split(/\s/).at(-1)}`;
}
