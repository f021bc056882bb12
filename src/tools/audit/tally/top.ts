const SIZE = 5;

/**
 * The five most frequent of any number of texts, in fixed space (Misra and Gries). A text that makes up more than a
 * sixth of them is always there. Most clients send one agent and few paths, so a lone text stands for itself.
 */
export type Top = string | { texts: string[]; weights: number[] } | undefined;

/** Adds a text `weight` times. `total` is how many texts were added before. */
export function addText(top: Top, total: number, text: string, weight: number): Top {
  if (top === undefined) return text;
  if (top === text) return top;
  if (typeof top === 'string') return { texts: [top, text], weights: [total, weight] };
  const { texts, weights } = top;
  const known = texts.indexOf(text);
  if (known >= 0) {
    weights[known] = (weights[known] as number) + weight;
  } else if (texts.length < SIZE) {
    // `push` would reserve room for sixteen more.
    return { texts: texts.concat(text), weights: weights.concat(weight) };
  } else {
    let lightest = 0;
    for (let at = 1; at < SIZE; at++) if ((weights[at] as number) < (weights[lightest] as number)) lightest = at;
    const loss = Math.min(weight, weights[lightest] as number);
    for (let at = 0; at < SIZE; at++) weights[at] = (weights[at] as number) - loss;
    if (weight > loss) [texts[lightest], weights[lightest]] = [text, weight - loss];
  }
  return top;
}

/** Adds all of `other`, to which `otherTotal` texts were added. `other` stays as it is. */
export function addTop(top: Top, total: number, other: Top, otherTotal: number): Top {
  if (other === undefined) return top;
  if (typeof other === 'string') return addText(top, total, other, otherTotal);
  if (top === undefined) return { texts: other.texts.slice(), weights: other.weights.slice() };
  return other.texts.reduce<Top>((sum, text, at) => addText(sum, total, text, other.weights[at] as number), top);
}

/** The texts, the most frequent first. */
export function listTop(top: Top): string[] {
  if (typeof top !== 'object') return top === undefined ? [] : [top];
  const weightOf = (text: string): number => top.weights[top.texts.indexOf(text)] as number;
  return top.texts.toSorted((a, b) => weightOf(b) - weightOf(a) || (a < b ? -1 : 1));
}
