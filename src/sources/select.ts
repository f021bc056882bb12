import { messageOf } from '../base/errors.js';
import { parseTime } from '../base/time.js';
import { type FeedEntries, fieldsOf, parseEntry, parseJson, showInvisible, showJson, textOf } from './feed-formats.js';

/** What `select` picks from one file. */
export interface Selection extends FeedEntries {
  /** The paths that lead nowhere in it. */
  unmatched?: readonly string[];
}

/** Why the text is not a JSONPath, if it is not. */
export async function checkPath(path: string): Promise<string | undefined> {
  const { compile } = await import('json-p3');
  try {
    compile(path);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** A path may pick addresses, or lists of them. */
export async function readSelection(bytes: Uint8Array, paths: readonly string[]): Promise<Selection> {
  const { lazyQuery } = await import('json-p3');
  const json = parseJson(textOf(bytes)) as Parameters<typeof lazyQuery>[1];
  // The eager query overflows the stack on a long list.
  const picks = paths.map((path) => ({ path, nodes: [...lazyQuery(path, json)] }));
  const found = picks.flatMap(({ nodes }) =>
    nodes.flatMap((node) => [node.value].flat().map((value) => ({ node, value }))),
  );
  if (found.length === 0) throw new Error(`select picks nothing from ${showJson(json, 300)}`);

  // A list that is there and empty, as where a publisher has no IPv6 yet, is no renamed key.
  const isEmptyList = (path: string): boolean =>
    path.endsWith('[*]') && Array.isArray(lazyQuery(path.slice(0, -3), json).next().value?.value);
  const { creationTime } = fieldsOf(json);
  return {
    created: typeof creationTime === 'string' ? parseTime(creationTime) : undefined,
    entries: found.map(({ value }) => parseEntry(value)),
    describe: (index) =>
      `the value at ${showInvisible(found[index]?.node.getPath() ?? '')}, ${showJson(found[index]?.value)}`,
    unmatched: picks.filter(({ path, nodes }) => nodes.length === 0 && !isEmptyList(path)).map(({ path }) => path),
  };
}
