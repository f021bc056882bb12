import type { Statement } from './statements.js';
import { type Doubt, OFF, PERMISSION } from './words.js';

/** A piece of a rule that may mention a list by its name. */
export interface Use {
  text: string;
  /** What the rule does, if it refuses. */
  refusal: Doubt | undefined;
  negation: Doubt | undefined;
}

/** A name after a keyword. A rule may mention it as a bare word. */
const NAME =
  /(?:(?<![\w-])list=|\b(?:prefix-list|add (?:set|element) \w+ \S+|ipset (?:add|-A)) |^\s*(?:(?:acl|set|add(?! set| element)|object-group \w+)\s+(?![\w-]+=)|table\s+<|@)|^\s*SetEnvIf.*\s)"?([\w-]+)/i;
/** A variable's name. A rule must mention it as a variable, since a key such as `address` is a common word. */
const VARIABLE =
  /^\s*(?:geo|map)\s.*\$(\w+)|^\s*(?:for|variable) "?(\w+)|^\s*(?:\w+ )?\$?(\w+)\s*[:=]|^\s*resource "(\w+)" "([\w-]+)"/;
/** Groups: what marks a variable, and the name. */
const MENTION = /(?<![\w/-])(\$ ?\{?|\bvar\.|\blocal\.)?(\w[\w-]*(?:\.[\w-]+)?)/g;
const NEGATED_BEFORE = /(?:!|\bnot\b)[\s(=~]*(?:[\w.]+\s*~\s*|[\w.]+ in |--[\w-]+ |env )?["@<]?$|\bunless\b/;
const NEGATED_AFTER = new RegExp(String.raw`^"?\s*(?:(?:==?|~)\s*${OFF}|![=~](?!\s*${OFF}))`, 'i');

/** The names that a statement gives to the addresses in it and under it. */
export function namesOf({ parts }: Statement): string[] {
  const text = parts[0]?.text ?? '';
  const variable = VARIABLE.exec(text)?.slice(1).filter(Boolean).join('.');
  const name = NAME.exec(text)?.[1];
  return [name, variable && (variable.includes('.') ? variable : `$${variable}`)].filter((each) => each !== undefined);
}

/** The names that a rule refuses, as in `deny if bots`, or leaves out, as in `accept if not bots`. `deny unless bots` does neither. */
export function refusedNames(uses: readonly Use[]): Map<string, Doubt> {
  const refused = new Map<string, Doubt>();
  for (const { text, refusal, negation } of uses) {
    const doubt = refusal ?? (PERMISSION.test(text) || /^\s*require /i.test(text) ? negation : undefined);
    if (!doubt) continue;
    for (const { 0: whole, 1: mark, 2: name = '', index } of text.matchAll(MENTION)) {
      const end = index + whole.length;
      const [before, after] = [text.slice(Math.max(0, index - 80), index), text.slice(end, end + 20)];
      const isNegated = NEGATED_BEFORE.test(before) !== NEGATED_AFTER.test(after);
      if (isNegated !== (refusal !== undefined)) refused.set(mark ? `$${name}` : name, doubt);
    }
  }
  return refused;
}
