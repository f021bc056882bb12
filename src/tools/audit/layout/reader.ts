import { UsageError } from '../../../base/errors.js';
import { quote } from '../../../base/text.js';
import type { ClaimFinder } from '../../../verdict/claim.js';
import { PREFIXES, TEXT_LAYOUTS } from './builtin.js';
import { compileFormat } from './compile.js';
import { PRODUCT } from './doubt.js';
import { nginxParts, type Part, parseFormat } from './format.js';
import { jsonFormatReader, jsonReader } from './json.js';
import { JSON_LAYOUTS } from './json-layouts.js';
import { type Layout, LINE_START, QUOTED, type Request, unescaped } from './layout.js';
import { FIELDS_DIRECTIVE, w3cLayout } from './w3c.js';

const W3C_NAMES = ['w3c', 'iis', 'cloudfront'];
const LAYOUT_NAMES = [
  ...new Set([...TEXT_LAYOUTS.map(([name]) => name), ...JSON_LAYOUTS.map(({ name }) => name), ...W3C_NAMES]),
];

type Read = Layout['read'];

/** Finds the line within a log collector's line. */
interface Wrapper {
  name: string;
  unwrap(line: string): string | undefined;
}

const JSON_WRAPPER = new RegExp(String.raw`${LINE_START}\{(?:[^\n]*?, ?)??"(?:log|message|MESSAGE)": ?"(${QUOTED})"`);
const WRAPPERS: readonly Wrapper[] = [
  ...PREFIXES.map(([name, pattern]): Wrapper => {
    const prefix = new RegExp(`${LINE_START}${pattern}`);
    return {
      name,
      unwrap: (line) => {
        const match = prefix.exec(line);
        return match ? line.slice(match[0].length) : undefined;
      },
    };
  }),
  {
    name: 'Docker',
    unwrap: (line) => {
      const inner = JSON_WRAPPER.exec(line)?.[1];
      return inner === undefined ? undefined : `${parseString(inner).trimEnd().replaceAll('\n', ' ')}\n`;
    },
  },
  // LiteSpeed keeps the quotes around its format.
  { name: 'quotes', unwrap: (line) => (line.startsWith('"') ? line.slice(1).replace(/"\r?\n/, '\n') : undefined) },
];
/** As in Kubernetes around syslog. */
const MOST_WRAPPERS = 2;
const DIRECTIVE = new RegExp(`${LINE_START}${FIELDS_DIRECTIVE}([^\\n]*)`);

/** Reads each line by the layout that fits it: any built-in one, or only the one that `--log-format` gives. */
export class LineReader {
  /** The collector around the line that was last read, if any. */
  wrapper: string | undefined;
  readonly #reads: Read[];
  #w3c: Layout | undefined;
  /** Neighbouring lines are alike, so what read the last is tried first. */
  #lastRead: Read = () => undefined;
  #lastWrappers: readonly Wrapper[] = [];

  constructor(format: string | undefined, claimOf: ClaimFinder) {
    const wants = (name: string): boolean => format === undefined || format === name;
    if (format !== undefined && !LAYOUT_NAMES.includes(format)) {
      if (!/[$%]/.test(format)) {
        throw new UsageError(
          `--log-format: ${quote(format)} is no format string, nor one of ${LAYOUT_NAMES.join(', ')}`,
        );
      }
      const parts = parseFormat(format);
      this.#reads = [compileFormat('--log-format', parts).read, jsonFormatReader('--log-format', parts)];
      return;
    }
    this.#reads = [
      ...(W3C_NAMES.some(wants) ? [(line: string) => this.#w3c?.read(line)] : []),
      ...TEXT_LAYOUTS.filter(([name]) => wants(name)).map(([name, text]) =>
        name === 'haproxy' ? haproxyReader(nginxParts(text), claimOf) : compileFormat(name, nginxParts(text)).read,
      ),
      jsonReader(format),
    ];
  }

  /** Starts on another log, or on a later chunk of one, where these W3C fields hold. */
  setFields(fields: string | undefined): void {
    this.#w3c = fields === undefined ? undefined : w3cLayout(fields);
  }

  read(line: string): Request | undefined {
    let inner: string | undefined = line;
    for (const wrapper of this.#lastWrappers) inner &&= wrapper.unwrap(inner);
    return (inner && this.#lastRead(inner)) || this.#search(line, []);
  }

  #search(line: string, wrappers: readonly Wrapper[]): Request | undefined {
    for (const read of this.#reads) {
      const request = read(line);
      if (!request) continue;
      [this.#lastRead, this.#lastWrappers, this.wrapper] = [read, wrappers, wrappers[0]?.name];
      return request;
    }
    for (const wrapper of wrappers.length < MOST_WRAPPERS ? WRAPPERS : []) {
      const inner = wrapper.unwrap(line);
      const request = inner && this.#search(inner, [...wrappers, wrapper]);
      if (request) return request;
    }
    return undefined;
  }
}

/** The field names, if the line is a W3C `#Fields` line. */
export function fieldsIn(line: string): string | undefined {
  if (!line.includes(FIELDS_DIRECTIVE)) return undefined;
  const lines = [line, ...WRAPPERS.flatMap((wrapper) => wrapper.unwrap(line) ?? [])];
  return lines.map((each) => DIRECTIVE.exec(each)?.[1]).find((fields) => fields !== undefined);
}

function parseString(escaped: string): string {
  try {
    return JSON.parse(`"${escaped}"`);
  } catch {
    return unescaped(escaped);
  }
}

/** HAProxy logs the captured headers without their names, so each is told by its form. */
function haproxyReader(format: readonly Part[], claimOf: ClaimFinder): Read {
  const { read } = compileFormat('haproxy', format, (agent) =>
    agent.replace(/#([\dA-F]{2})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16))),
  );
  return (line) => {
    const request = read(line);
    if (!request) return undefined;
    const headers = request.agent.split(/\||" "/);
    const lists = headers.filter((header) => /^(?:.*, ?)?(?:[\d.]{7,15}|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i.test(header));
    const products = headers.filter((header) => PRODUCT.test(header));
    const only = products.length === 1 ? products[0] : undefined;
    request.agent = only ?? headers.find(claimOf) ?? products[0] ?? '';
    request.forwarded = lists.length === 1 ? (lists[0] as string) : '';
    return request;
  };
}
