/** What stands between a pair of brackets, or the whole file. */
export interface Block {
  /** The statement that the brackets are part of. */
  owner: Statement | undefined;
  /** The end of the owner's text before the brackets, and after any earlier pair. */
  label: string;
}

/** A line, or a part of one up to a semicolon. It goes on after any brackets in it: `ip saddr { ... } drop`. */
export interface Statement {
  block: Block;
  /** Its own text, without what is in its brackets. */
  parts: { line: number; text: string }[];
  hasBlock: boolean;
}

/** A comment that may span lines. One that is never closed is matched too, so that the search stays linear. */
const LONG_COMMENT = /<!--.*?(?:(-->)|$)|(?<!\S)\/\*[\s*].*?(?:(\*\/)|$)/gs;
/** A comment field, a string or a label such as `Rule #1` or `#INC-1,` (which are kept), or a comment to the end of the line. */
const COMMENT =
  /\b(?:comment|description|note)"?[ :=]{1,3}"[^"]*"|("[^"]*"|^\p{L}[\p{L} ]{0,40}#\d+(?![\w.])|^#[\w-]+[,;](?=\S))|(?:#(?<!\s\/\S{0,80})|(?<!\S)\/\/|^\s*;).*/giu;
/** As in hosts.allow: `[2001:db8::]/32`. */
const BRACKETED_IPV6 = /\[([\da-f]*:[\da-f:]*)\](?=[/:]\d)/gi;
/** Brackets and ends of statements. `[word]`, `[.]`, `[R=403,L]` and a short list such as `{ 80, 443 }` are text. */
const PUNCTUATION =
  /(\[[\p{L} ._-]{1,40}\]|\[[A-Z][\w=,]{1,40}\]|\{ ?[\w<$][\w<>$, ]{0,40}\}|[{[]|[}\]],?|;(?![^\s}]))/u;
/** A line that the next one continues. Apache's conditions belong to the rule after them. */
const CONTINUED = /[\\`]$|^\s*RewriteCond\s/i;

/** Splits a configuration or a plain list into statements, in the order in which they start. Comments are left out. */
export function splitStatements(text: string): Statement[] {
  const statements: Statement[] = [];
  let block: Block = { owner: undefined, label: '' };
  let label = '';
  let open: Statement | undefined;
  const current = (): Statement => {
    if (!open) {
      open = { block, parts: [], hasBlock: false };
      statements.push(open);
      label = '';
    }
    return open;
  };

  const lines = text.replace(LONG_COMMENT, (all, a, b) => (a || b ? all.replace(/[^\n]+/g, ' ') : all)).split('\n');
  lines.forEach((raw, index) => {
    let content = raw.replace(COMMENT, '$1').replace(BRACKETED_IPV6, '$1').trimEnd();
    content = content.replace(/^(\s*<(?:Else)?If\s.*)>$/i, '$1 {').replace(/<\/(?:Else)?If>/i, '}');
    // On other lines, a semicolon separates cells or starts a comment.
    const endsStatements = /[;{}]$/.test(content);
    if (!endsStatements) content = content.replace(/\s;\s*\p{L}.*/u, '');
    for (const token of content.split(PUNCTUATION)) {
      if (token === '{' || token === '[') {
        current().hasBlock = true;
        block = { owner: open, label: label.slice(-200).trim() };
        open = undefined;
      } else if (/^[}\]],?$/.test(token) && block.owner) {
        open = token.endsWith(',') ? undefined : block.owner;
        block = block.owner.block;
        label = '';
      } else if (token === ';' && endsStatements) open = undefined;
      else if (token.trim()) {
        const { parts } = current();
        parts.push({ line: index + 1, text: token });
        label += token;
      }
    }
    if (!CONTINUED.test(content)) open = undefined;
  });
  return statements;
}
