export interface Rule {
  /** Percent-encoded. `*` is any run of characters, and a final `$` is the end of the path. */
  pattern: string;
  allow: boolean;
  line: number;
}

/** Gives the rule that decides a percent-encoded path with its query, if any does. */
export type Matcher = (path: string) => Rule | undefined;

/** The patterns that share their first `depth` characters. */
interface Node {
  depth: number;
  /** The rules still to be sorted into the fields below. They are sorted when a path first reaches this node. */
  unsorted: Rule[] | undefined;
  /** The best rule that ends here, and the best that ends here with `$`. */
  open: Rule | undefined;
  anchored: Rule | undefined;
  star: Node | undefined;
  /** The character that leads here. The nodes one character on are a list: `child`, then each `sibling`. */
  code: number;
  child: Node | undefined;
  sibling: Node | undefined;
  /** A bit for each child's code, modulo 32. After a star, the search uses it to skip characters quickly. */
  childMask: number;
  /** The last search that reached this node through its star. */
  search: number;
}

const STAR = 42;
const DOLLAR = 36;

/**
 * Puts the patterns in a trie, so that a path meets only those that it could match. A star can absorb anything, so
 * only the earliest place where the path reaches it matters. Each star is therefore tried once, and a search takes
 * at most the path's length times the patterns' length.
 */
export function compile(rules: readonly Rule[]): Matcher {
  const root = nodeAt(0, 0);
  root.unsorted = [...rules];
  let search = 0;
  return (path) => {
    search++;
    let best: Rule | undefined;
    const pending = [{ top: root, first: 0, last: 0 }];
    for (let entry = pending.pop(); entry; entry = pending.pop()) {
      const { top, first, last } = entry;
      for (let start = first; start <= last; start++) {
        while (start > first && start < last && !(top.childMask & (1 << path.charCodeAt(start)))) start++;
        let node: Node | undefined = top;
        for (let at = start; node; node = step(node, path.charCodeAt(at++))) {
          if (node.unsorted) branch(node, node.unsorted);
          if (node.open) best = better(best, node.open);
          if (node.star && node.star.search !== search) {
            node.star.search = search;
            pending.push({ top: node.star, first: at, last: path.length });
          }
          if (at < path.length) continue;
          if (node.anchored) best = better(best, node.anchored);
          break;
        }
      }
    }
    return best;
  };
}

function nodeAt(depth: number, code: number, sibling?: Node): Node {
  const none = undefined;
  return {
    depth,
    unsorted: [],
    open: none,
    anchored: none,
    star: none,
    code,
    child: none,
    sibling,
    childMask: 0,
    search: 0,
  };
}

function step(node: Node, code: number): Node | undefined {
  let next = node.child;
  while (next && next.code !== code) next = next.sibling;
  return next;
}

function branch(node: Node, rules: readonly Rule[]): void {
  node.unsorted = undefined;
  for (const rule of rules) {
    const code = rule.pattern.charCodeAt(node.depth);
    const left = rule.pattern.length - node.depth;
    if (left === 0) node.open = better(node.open, rule);
    else if (left === 1 && code === DOLLAR) node.anchored = better(node.anchored, rule);
    else if (code === STAR) {
      node.star ??= nodeAt(node.depth + 1, code);
      node.star.unsorted?.push(rule);
    } else {
      if (!step(node, code)) node.child = nodeAt(node.depth + 1, code, node.child);
      step(node, code)?.unsorted?.push(rule);
      node.childMask |= 1 << code;
    }
  }
}

/** The longer pattern wins, then Allow, then the earlier line. */
function better(held: Rule | undefined, rule: Rule): Rule {
  if (!held) return rule;
  const lead = rule.pattern.length - held.pattern.length || +rule.allow - +held.allow || held.line - rule.line;
  return lead > 0 ? rule : held;
}
