import type { Located } from './entries.js';
import { findInStatement } from './statement-entries.js';
import { type Block, type Statement, splitStatements } from './statements.js';
import { type Doubt, refusedBy, type Wording, wordingOf } from './words.js';

/** The words that apply to the statements of a block. */
interface Scope {
  permits?: boolean | undefined;
  /** It applies to a statement that has no word of permission. */
  refusal?: Doubt | undefined;
  /** It applies to every statement. */
  override?: Doubt | undefined;
  otherField?: Doubt | undefined;
}

interface ReadStatement extends Wording {
  source: Statement;
  text: string;
  line: number;
  found: Located[];
}

/** A default for everyone else, which says nothing about the addresses around it. */
const CATCH_ALL = /^\s*(?:order |default\b|policy |:\w+ |-P |require all denied)|\bdeny (?:from |ip )?(?:all|any)\b/i;
/** After nginx's `deny all`, and inside Apache's RequireNone, even a word of permission lets nobody in. */
const OVERRIDE = /^\s*(deny\s+all\s*$|<RequireNone>)/i;
const STARTS_WITH_WORD = /^\s*-?(?:[g-z]|[a-f]+[g-z _])/i;
/** A statement that names a list of addresses, for a rule elsewhere to use. */
const DEFINITION = /^\s*(?:(?:acl|set|add)\s+|@)(\S+)/;
/** An indented `key: value`, an action, or an empty XML element such as `<drop/>`. */
const FIELD = /^\s+\S.*[:=>]\s*\S|\baction\b|<(?:drop|reject)\b/i;

/** Reads a plain list or a configuration of any product. An address whose meaning is in doubt gets a fault. */
export function readText(text: string): Located[] {
  const statements = splitStatements(text).map(readStatement);
  const hasRules = statements.some(({ permits, found, text }) => permits && found.length > 0 && !/허용/.test(text));
  const fields = fieldsByBlock(statements);
  const refusedLater = refusedElsewhere(statements);
  const scopes = new Map<Block | Statement, Scope>();

  for (const statement of statements) {
    const { source, text, line, found, permits, refusal } = statement;
    const { block } = source;
    const scope = scopes.get(block) ?? { ...(block.owner && scopes.get(block.owner)), ...fields.get(block) };
    scopes.set(block, scope);
    if (found.length === 0 && !source.hasBlock) {
      // A heading applies to what follows it.
      const override = OVERRIDE.exec(text)?.[1];
      if (override) scope.override = { word: override, line };
      else if (/<\/RequireNone>/i.test(text)) scope.override = undefined;
      else if (refusal && !CATCH_ALL.test(text)) scope.refusal = refusal;
      else if (permits && !fields.get(block)?.refusal) scope.refusal = undefined;
      continue;
    }
    const own: Scope = {
      permits: permits || scope.permits,
      refusal: permits ? undefined : scope.refusal,
      override: refusal ?? statement.negation ?? scope.override ?? refusedLater(statement),
      otherField: statement.otherField ?? scope.otherField,
    };
    if (source.hasBlock) scopes.set(source, own);
    // Among `allow` rules, `resolver 10.0.0.1` is some other directive.
    const isOtherRule = hasRules && !own.permits && STARTS_WITH_WORD.test(text);
    for (const each of found) {
      const fault = faultUnder(own, each) ?? (isOtherRule ? 'is not in a rule that allows it' : undefined);
      if (fault) Object.assign(each, { fault, range: undefined });
    }
  }
  return statements.flatMap(({ found }) => found).sort((a, b) => a.line - b.line);
}

/** A field such as `action: deny` or `mask: 24` applies to its whole block, since it may come after the address. */
function fieldsByBlock(statements: readonly ReadStatement[]): Map<Block, Scope> {
  const fields = new Map<Block, Scope>();
  let denyWins = false;
  for (const { source, text, line, found, refusal, otherField } of statements) {
    if (found.length > 0 || source.hasBlock) continue;
    const isField = source.block.owner !== undefined || FIELD.test(text.slice(0, 200));
    const field = fields.get(source.block) ?? {};
    if (refusal && isField && !CATCH_ALL.test(text)) field.refusal ??= refusal;
    // After Apache's `Order Allow,Deny`, a Deny outranks every Allow.
    if (/^\s*order /i.test(text)) denyWins = /allow\s*,\s*deny|mutual/i.test(text);
    if (denyWins && /^\s*deny from all/i.test(text)) field.override ??= { word: 'Deny from all', line };
    if (otherField) field.otherField ??= otherField;
    fields.set(source.block, field);
  }
  return fields;
}

function faultUnder({ override, refusal, otherField }: Scope, { line, single, range }: Located): string | undefined {
  const doubt = override ?? refusal;
  if (doubt) return refusedBy(doubt, line);
  if (!single || !range || !otherField) return undefined;
  return `may be only a part of an entry: see "${otherField.word}" in line ${otherField.line}`;
}

/**
 * Finds the rule that refuses a statement's addresses from elsewhere: by their list's name, as in `http_access deny bots`,
 * or from the statement's own block, as in `if (...) { return 403; }`. A rule such as `deny unless bots` does not.
 */
function refusedElsewhere(statements: readonly ReadStatement[]): (statement: ReadStatement) => Doubt | undefined {
  const refusals = new Map<string | Statement | undefined, Doubt>();
  for (const { source, text, found, refusal, negation } of statements) {
    if (found.length > 0 || !refusal || negation || CATCH_ALL.test(text)) continue;
    for (const key of [source.block.owner, ...text.split(/[\s@]+/)]) if (key) refusals.set(key, refusal);
  }
  return ({ source, text, found }) =>
    refusals.get(DEFINITION.exec(text)?.[1]) ?? (found.length > 0 ? refusals.get(source) : undefined);
}

function readStatement(source: Statement): ReadStatement {
  const text = source.parts.map((part) => part.text).join(' ');
  const line = source.parts[0]?.line ?? 0;
  const wording = wordingOf(text, line);
  const { permits, refusal, negation, otherField } = wording;
  return { source, text, line, found: findInStatement(source, text, wording), permits, refusal, negation, otherField };
}
