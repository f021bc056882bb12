import { isMap, isNode, LineCounter, parseDocument } from 'yaml';
import { messageOf, UsageError } from '../base/errors.js';
import { LINE_END, oneLine, utf8 } from '../base/text.js';

/** A configuration file's YAML as plain data. */
export function parseYaml(bytes: Uint8Array): unknown {
  const lineCounter = new LineCounter();
  // The parser takes no lone CR for a line's end, so a first comment would swallow the whole file.
  const text = utf8(bytes).replace(LINE_END, '\n');
  // A pretty error quotes the line, which may hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const { line, col } = lineCounter.linePos(fault.pos[0]);
    throw new UsageError(`line ${line}, column ${col}: ${invalid(fault.message.split(/: \S/)[0] ?? '')}`);
  }
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw new UsageError(invalid(messageOf(error)));
  }
  if (typeof value !== 'object' || Array.isArray(value))
    throw new UsageError('expected lines of the form "key: value"');
  // A key whose entries are all commented out says nothing.
  return Object.fromEntries(Object.entries(value as object).filter(([, entry]) => entry !== null));
}

/** The top-level keys that can still be read, from a file that may be invalid elsewhere. */
export function salvageYaml(bytes: Buffer): Record<string, unknown> {
  const document = parseDocument(bytes.toString().replace(LINE_END, '\n'), { merge: true });
  const keys: Record<string, unknown> = {};
  for (const { key, value } of isMap(document.contents) ? document.contents.items : []) {
    try {
      keys[String(key)] ??= isNode(value) ? value.toJS(document) : undefined;
    } catch {
      // An alias that names nothing.
    }
  }
  return keys;
}

function invalid(message: string): string {
  // An unquoted schedule such as */5 * * * * reads as an alias.
  const hint = /alias/i.test(message) ? '; put quotes round a value that starts with *' : '';
  return `invalid YAML: ${oneLine(message)}${hint}`;
}
