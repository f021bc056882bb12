import type { Candidate, Located } from './entries.js';
import { ADDRESS, type Line } from './lines.js';
import { type Doubt, refusedBy, STAND_IN, wordingOf } from './words.js';

/** A program's syntax has these, and a person's titles and labels do not. */
const SYNTAX = /[{}<>$\\]|\w ?=(?!=)|\[\s*"/;
const BULLET = /^\s*(?:[-*•]\s+|\d+[.)]\s+)?/;
/** Before an address: no word, one name, or words that a colon or a cell's end sets apart. Korean is no program's syntax. */
const LABEL = /^[^a-zA-Z]*$|^[A-Z][\w-]* +$|^\S.*(?:[:,;|\t]| -)[ "]*$|^\S.*[^\0-\x7f]/;
/** One word, a ruler, or text that starts as a sentence does, and is no `key: value`. */
const TITLE =
  /^(?!.*\d\.\d+\.\d+\.\d|.*[a-z]:\s+[A-Za-z]+$)(?:[[\w-]+[\]:]?$|[^a-zA-Z]*$|(?:[-*=]+ +|[[("])?[A-Z\d\P{ASCII}])/u;
const STAND_IN_ITEM = new RegExp(
  String.raw`(?:^|[,;:${ADDRESS}]|allow |from )[\s"]*(${STAND_IN})(?=[\s"]*(?:$|허용|[,;${ADDRESS}]))|^([\w*-]*(?:\.[\w-]+)*\.[a-z]{2,}$|\d+/\d+|any\b)`,
  'iu',
);
/** A number that may be a length, a port or a range's end. */
const LOOSE_NUMBER = /^(?::\d|"?[\s,;|(-]{1,3}"?\/?(?:[2-9]|[1-9]\d\d?)(?![\w.:/-]))/;

/** Gives a reader of a list that a person keeps: addresses, with titles above them and labels beside them. */
export function plainListReader(): (line: Line) => Located[] | undefined {
  let title: Doubt | undefined;
  return ({ line, text, shape, candidates }) => {
    if (shape === ADDRESS && !title) return candidates.map((candidate) => ({ ...candidate, line }));
    if (SYNTAX.test(shape)) return undefined;
    const item = shape.replace(BULLET, '');
    const standIn = STAND_IN_ITEM.exec(item)?.slice(1).join('');
    const others = standIn ? [{ text: standIn, index: 0, line, fault: 'is not an address, and may allow others' }] : [];
    const { refusal, negation, outbound, permits } = wordingOf(shape, line);
    if (candidates.length === 0) {
      if (others.length > 0) return others;
      if (!TITLE.test(shape)) return undefined;
      if (refusal || outbound || permits) title = refusal ?? outbound;
      return [];
    }
    const label = item.slice(0, item.indexOf(ADDRESS));
    const isNested = /^\s/.test(shape) && /^[a-z]/i.test(label);
    if (isNested || label.length > 200 || !LABEL.test(label)) return undefined;
    const doubt = refusal ?? negation ?? outbound ?? title;
    const found = candidates.map((candidate) => {
      const fault = doubt ? refusedBy(doubt, line) : partFault(candidate, candidates, text);
      return fault ? { ...candidate, line, fault, range: undefined } : { ...candidate, line };
    });
    return [...found, ...others];
  };
}

/** Why what was read may be only a part of the entry. */
function partFault(
  { index, text, single, range }: Candidate,
  all: readonly Candidate[],
  line: string,
): string | undefined {
  if (!range) return undefined;
  const [before, after] = [
    line.slice(Math.max(0, index - 20), index),
    line.slice(index + text.length, index + text.length + 20),
  ];
  if (looksLikeRange(all) || /\/\d+(?:-|\s*~\s*)$/.test(before)) {
    return 'may be one end of a range; write FIRST-LAST, or give each its own line';
  }
  if (/^"?[\s,;:]+(?:0|off|no|false),?$/i.test(after)) return 'has a value that may turn it off';
  return /^(?:[-/]|\s*~\s*)\d/.test(after) || (single && LOOSE_NUMBER.test(after))
    ? 'has a stray number after it'
    : undefined;
}

/** Two single addresses, of which one starts a block of eight and the other ends one. */
function looksLikeRange([start, end, third]: readonly Candidate[]): boolean {
  if (third || !start?.single || !end?.single || !start.range || !end.range) return false;
  return start.range.first % 8n <= 1n && end.range.last % 8n >= 6n && start.range.first < end.range.last;
}
