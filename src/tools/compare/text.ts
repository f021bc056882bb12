import type { Located } from './entries.js';
import { namesOf, refusedNames, type Use } from './named-lists.js';
import { findStandIns } from './stand-ins.js';
import { type ReadStatement, readStatements } from './statement-entries.js';
import type { Block, Statement } from './statements.js';
import { DEFAULT, type Doubt, INBOUND, OFF, refusedBy } from './words.js';

/** The words that apply to a statement, or to the statements of a block. */
interface Scope {
  permits?: boolean | undefined;
  /** It applies to a statement that has no word of permission. */
  refusal?: Doubt | undefined;
  /** It applies to every statement. */
  override?: Doubt | undefined;
  outbound?: Doubt | undefined;
  otherField?: Doubt | undefined;
}

/** A default for everyone else, which says nothing about the addresses around it. */
const CATCH_ALL = /^\s*(?:order |default\b|policy |:\w+ |-P |require all denied)|\bdeny (?:from |ip )?(?:all|any)\b/i;
/** After nginx's `deny all`, and inside Apache's RequireNone, even a word of permission lets nobody in. */
const OVERRIDE = /^\s*(deny\s+all\s*$|<RequireNone>)/i;
const STARTS_WITH_WORD = /^\s*-?(?:[g-z]|[a-f]+[g-z _])/i;
/** An indented `key: value`, an action, or an empty XML element such as `<drop/>`. */
const FIELD = /^\s+\S.*[:=>]\s*\S|\baction\b|<(?:drop|reject)\b/i;
/** `key: value` or `key = value`. */
const ASSIGNMENT = /^[\s"-]*\w[\w-]*"?\s*[:=]/;
/** The key of a block that says what its rule does. */
const ACTION = /(?:^|,)\W{0,3}(?:action|then)\W*$/i;
const REFUSING_KEY = /(?:^|,)\W{0,3}(?:den(?:y|ied)|block|drop|reject)\W*$/i;
const DIRECTION = /(?:direction|type)"?\s*[:=]\s*"?(?:egress|outbound)|egress"?\s*[:=]\s*true/i;
const CONDITION = /^<?(?:(?:else? ?)?if|when|handle|route)\b/i;
/** As in `set $blocked 0`. */
const TURNS_OFF = new RegExp(String.raw`\$\w+[ =]+${OFF}`, 'i');

/** Reads a plain list or a configuration of any product. An address whose meaning is in doubt gets a fault. */
export function readText(text: string): Located[] {
  const statements = readStatements(text);
  const hasRules = statements.some(({ permits, found, text }) => permits && found.length > 0 && !/허용/.test(text));
  const scopes = scopesOf(statements);
  const refused = refusedElsewhere(statements, scopes);
  const standIns = findStandIns(statements, ({ source, text, negation }) => {
    if (/\ball except\b/i.test(text)) return false;
    const { override, outbound, refusal } = scopes.get(source) ?? {};
    return Boolean(outbound ?? refusal ?? (override === negation ? undefined : override));
  });

  for (const { source, text, found } of statements) {
    const scope = scopes.get(source) ?? {};
    const doubt = scope.override ?? refused.get(source) ?? scope.outbound ?? scope.refusal;
    // Among `allow` rules, `resolver 10.0.0.1` is some other directive.
    const isOtherRule = hasRules && !scope.permits && STARTS_WITH_WORD.test(text);
    for (const each of found) {
      const fault = doubt ? refusedBy(doubt, each.line) : partFault(each, scope.otherField);
      if (fault || isOtherRule)
        Object.assign(each, { fault: fault ?? 'is not in a rule that allows it', range: undefined });
    }
  }
  return [...statements.flatMap(({ found }) => found), ...standIns].sort((a, b) => a.line - b.line);
}

function partFault({ single, range }: Located, otherField: Doubt | undefined): string | undefined {
  if (!single || !range || !otherField) return undefined;
  return `may be only a part of an entry: see "${otherField.word}" in line ${otherField.line}`;
}

/** What applies to each statement: its own words, the headings above it, and the blocks around it. */
function scopesOf(statements: readonly ReadStatement[]): Map<Block | Statement, Scope> {
  const fields = fieldsByBlock(statements);
  const scopes = new Map<Block | Statement, Scope>();
  let section: { outbound: Doubt; indent: number } | undefined;
  for (const statement of statements) {
    const { source, text, line, found, permits, refusal, outbound } = statement;
    const { block } = source;
    const scope = scopes.get(block) ?? { ...(block.owner && scopes.get(block.owner)), ...fields.get(block) };
    scopes.set(block, scope);
    // A section such as `egress:` lasts until the next key that is no deeper.
    const indent = text.search(/[^\s-]/);
    if (section && (INBOUND.test(text) || (indent <= section.indent && /:\s*$/.test(text)))) section = undefined;
    scopes.set(source, {
      permits: permits || scope.permits,
      refusal: permits ? undefined : scope.refusal,
      override: refusal ?? statement.negation ?? scope.override,
      outbound: outbound ?? scope.outbound ?? section?.outbound,
      otherField: statement.otherField ?? scope.otherField,
    });
    if (found.length > 0 || source.hasBlock) continue;
    // A heading applies to what follows it.
    if (outbound && /:\s*$|^[\s[]*\p{L}+(?: \p{L}+)?[\s\]]*$/u.test(text)) section ??= { outbound, indent };
    const override = OVERRIDE.exec(text)?.[1];
    if (override) scope.override = { word: override, line };
    else if (/<\/RequireNone>/i.test(text)) scope.override = undefined;
    else if (refusal && !CATCH_ALL.test(text)) scope.refusal = refusal;
    else if (permits && !fields.get(block)?.refusal) scope.refusal = undefined;
  }
  return scopes;
}

/** A field such as `action: deny`, `deny { ... }` or `mask: 24` applies to its whole block, since it may come after the address. */
function fieldsByBlock(statements: readonly ReadStatement[]): Map<Block, Scope> {
  const fields = new Map<Block, Scope>();
  const add = (block: Block, field: Scope): unknown => fields.set(block, { ...field, ...fields.get(block) });
  const read = new Map(statements.map((statement) => [statement.source, statement]));
  let denyWins = false;
  for (const { source, text, line, holdsAddress, refusal, outbound, otherField } of statements) {
    const { block } = source;
    if (outbound && DIRECTION.test(text)) add(block, { outbound });
    if (holdsAddress) continue;
    const owner = block.owner && read.get(block.owner);
    const action = ACTION.test(block.label) ? refusal : REFUSING_KEY.test(block.label) ? owner?.refusal : undefined;
    if (owner && action && !(owner.holdsAddress && REFUSING_KEY.test(block.label)))
      add(owner.source.block, { refusal: action });
    if (source.hasBlock) continue;
    const isField = owner !== undefined || FIELD.test(text.slice(0, 200));
    if (refusal && isField && !CATCH_ALL.test(text)) add(block, { refusal });
    // After Apache's `Order Allow,Deny`, a Deny outranks every Allow.
    if (/^\s*order /i.test(text)) denyWins = /allow\s*,\s*deny|mutual/i.test(text);
    if (denyWins && /^\s*deny from all/i.test(text)) add(block, { override: { word: 'Deny from all', line } });
    if (otherField) add(block, { otherField });
  }
  return fields;
}

/**
 * The statements whose addresses a rule refuses from elsewhere: from the statement's own block, as in
 * `if (...) { return 403; }`, or by their list's name, as in `http_access deny bots`.
 */
function refusedElsewhere(
  statements: readonly ReadStatement[],
  scopes: ReadonlyMap<Block | Statement, Scope>,
): Map<Statement | undefined, Doubt> {
  const consequences = new Map<Block, Doubt>();
  const uses: Use[] = [];
  for (const { source, text, holdsAddress, refusal, negation } of statements) {
    if (holdsAddress) continue;
    if (refusal && !DEFAULT.test(text) && !TURNS_OFF.test(text)) consequences.set(source.block, refusal);
    // In `source = var.bots`, another field says what the rule does.
    const scope = ASSIGNMENT.test(text) || !/\s\S/.test(text.trim()) ? scopes.get(source) : undefined;
    uses.push({ text, refusal: refusal ?? (scope?.override ? undefined : scope?.refusal), negation });
  }
  const blockRefusals = new Map<Statement | undefined, Doubt>();
  for (const [{ owner, label }, refusal] of consequences) {
    // To refuse in the `else` is to allow in the `if`.
    if (label === 'else')
      uses.push({ text: `allow ${owner?.parts[0]?.text.slice(-200)}`, refusal: undefined, negation: refusal });
    else blockRefusals.set(owner, refusal);
    if (CONDITION.test(label)) uses.push({ text: label, refusal, negation: undefined });
  }

  const names = refusedNames(uses);
  const refused = new Map<Statement | undefined, Doubt>();
  let outer: Statement | undefined;
  for (const { source, text, found } of statements) {
    if (/^\S/.test(text)) outer = source;
    const doubt =
      (names.size > 0 ? namesOf(source) : []).map((name) => names.get(name)).find(Boolean) ??
      (found.length > 0 ? blockRefusals.get(source) : undefined) ??
      refused.get(source.block.owner ?? outer);
    if (doubt) refused.set(source, doubt);
  }
  return refused;
}
