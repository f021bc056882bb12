/** A word that keeps an address from being counted, and the line where it stands. */
export interface Doubt {
  word: string;
  line: number;
}

/** Any of these patterns as a whole word. Korean words are matched anywhere, since they take endings. */
function anyOf(words: readonly string[], elsewhere?: string): RegExp {
  return new RegExp(`(?<![a-z])(?:${words.join('|')})(?![a-z])${elsewhere ? `|${elsewhere}` : ''}`, 'i');
}

/** `key: value`, `key="value"` and the like. */
const IS = String.raw`["']?\s?[:=]\s?["']?`;

/** What people write in place of an address: a word for everyone, or a short or numeric form. */
export const STAND_IN = String.raw`any(?:where|one|4|6)?|all|every(?:one|where)|internet|world|전체|모두|모든|\*(?:\.\*){0,3}|\d{1,3}(?:/\d\d?|\.|(?:,\d{1,3}){3})|\d{9,10}|0x[\da-f]{8}`;

/** It is about everyone else, and says nothing about the addresses beside it. */
const DEFAULT_REFUSAL = /default[ _-]?(?:action|policy)["\s:=]{1,9}(?:deny|block|drop|reject)/gi;

const PERMISSION = anyOf(['allow(?:ed|list)?', 'permit(?:ted)?', 'accept', 'whitelist', 'granted'], '허용');

const REFUSAL = anyOf(
  [
    'den(?:y|ied|ylist)|drop(?:ped)?|reject(?:ed)?|refused?|disallow(?:ed)?|forbid(?:den)?|ban(?:ned|list)?|discard',
    'blocked|blocklist(?:ed)?|black ?(?:list|hole)(?:ed)?|(?<!(?:cidr|ip|ipv.|net|network|address)[ _-])block',
    'tarpit|unreachable|prohibit(?:ed)?|^\\s*"?not [\\w ]{1,40}"?:\\s*$',
    'except|exclude[ds]?|nomatch|removed|deleted|revoked|expired|inactive|abort|challenge|captcha',
    '(?:not|never|don.t) (?:be )?(?:allow|permit|accept|trust|use)\\w*',
    `disabled?(?!${IS}(?:no|false))|(?:allow|allowed|enabled?|active|status|state)${IS}(?:no|false|off)`,
  ],
  '차단|거부|금지|제외|불허|불가|삭제|폐기|만료|미사용|미허용|비허용|비활성|중지|미적용|(?:사용|허용|적용) ?(?:안 ?함|하지 ?않)',
);

/** These refuse only in an address's own line. Elsewhere they are ordinary, as in "Do not edit". */
const NEGATION = anyOf(
  ['not|ne|unless|del|delete|remove', '^\\s*no(?= [a-z])', '(?<=^|[,;\\t])off$'],
  // A first cell such as `#INC-12` may be a ticket's number, or a row that is commented out.
  '(?<!<)!|^#[a-z][\\w-]*(?=[,;]\\S)',
);

/** These say that a rule is about where traffic goes. "Egress IPs" are where a crawler's traffic comes from. */
const OUTBOUND = anyOf([`(?:egress|outbound|outgoing)(?![ _-](?:ip|address|range)|${IS}false)`], '아웃바운드');

export const INBOUND = /ingress|inbound|incoming|인바운드/i;

/** `denyList` as `deny List`, so that each part is a word. */
export function splitCamelCase(text: string): string {
  return text.replace(/([a-z])(?=[A-Z])/g, '$1 ');
}

/** What the words of a title, a label or a cell say about the addresses under them. */
export interface Wording {
  permits?: boolean;
  refusal?: Doubt | undefined;
  negation?: Doubt | undefined;
  outbound?: Doubt | undefined;
}

export function wordingOf(text: string, line: number): Wording {
  if (!/[g-z!\u0080-\uffff]/i.test(text)) return {};
  const words = splitCamelCase(text).replace(DEFAULT_REFUSAL, '');
  const find = (pattern: RegExp): Doubt | undefined => {
    const word = pattern.exec(words)?.[0].trim();
    return word ? { word, line } : undefined;
  };
  const [refusal, negation, outbound] = [REFUSAL, NEGATION, OUTBOUND].map(find);
  return { permits: !refusal && !negation && PERMISSION.test(words), refusal, negation, outbound };
}

export function refusedBy({ word, line }: Doubt, ownLine: number): string {
  return `is under "${word}"${line === ownLine ? '' : ` (line ${line})`}, so it is not counted as allowed`;
}
