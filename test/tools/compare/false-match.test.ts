import { expect, test } from 'vitest';
import { parseAllowlist } from '../../../src/tools/compare/allowlist.js';

const [A, B] = ['192.0.2.0/27', '198.51.100.0/24'];

function read(text: string, addressesOnly = false) {
  const { entries, faults, unjudged } = parseAllowlist(text, addressesOnly);
  return {
    allowed: entries.map((entry) => entry.text),
    listed: faults.map((fault) => fault.text),
    judged: unjudged.length === 0,
  };
}

test.each([
  ['FortiGate', `config firewall address\n  edit "a"\n    set subnet ${A}\n  next\nend`],
  ['Palo Alto, whose names hold addresses', `set address N-198.51.100.0-24 ip-netmask ${A} tag N_198.51.100.0_24`],
  ['Cisco', `ip access-list standard BOTS\n permit ${A}`],
  ['iptables', `*filter\n-A INPUT -s ${A} -j DROP\nCOMMIT`],
  ['an ipset beside a rule', `add bots ${A}\n-A INPUT -m set --match-set bots src -j DROP`],
  ['an ipset that is emptied', `add bots ${A}\nflush bots`],
  ['an ipset that widens its entries', `create bots hash:ip netmask 16\nadd bots ${A}`],
  ['an nft set beside a chain', `set bots {\n elements = { ${A} }\n}\nchain in {\n ip saddr @bots drop\n}`],
  ['Istio', `kind: AuthorizationPolicy\nspec:\n  action: DENY\n  rules:\n    - notRemoteIpBlocks: [${A}]`],
  ['flat YAML', `Mode: monitor\naddresses:\n- ${A}`],
  ['a description', JSON.stringify({ IpRanges: [{ CidrIp: A, Description: `was ${B}` }] }, null, 2)],
  ['an edited export', JSON.stringify({ action: 'deny(403)', match: { config: { srcIpRanges: [A] } } }, null, 2)],
  ['an array with a wildcard', JSON.stringify(['*', A])],
  ['a geo block whose default is on', `geo $bots {\n default 1;\n ${A} 1;\n}`],
  ['a geo block that a rule uses', `geo $bots {\n ${A} 1;\n}\nif ($bots) { return 403; }`],
  ['nginx, open to all', `allow ${A};\nallow all;`],
  ['Apache, open to all', `Require ip ${A}\nRequire all granted`],
  ["Apache's RequireNone", `<RequireNone>\nRequire ip ${A}\n</RequireNone>`],
  ['a list with a line that may hide an entry', `${A}\nOffice-198.51.100.1`],
])('%s has its addresses counted, and is not judged', (_, text) => {
  expect(read(text)).toEqual({ allowed: [A], listed: [], judged: false });
  expect(read(text, true)).toEqual({ allowed: [A], listed: [], judged: true });
});

test.each([
  ['a title', `Do not allow:\n${A}`],
  ['a section', `[deny]\n${A}`],
  ['a title of two cells', `Denied IP ranges,March\nCIDR,Note\n${A},x`],
  ['a Korean title of two cells', `접속 차단 대역,보안팀\n\nIP,비고\n${A},x`],
  ...['Off', 'Pending', '사용 안 함', '비활성', '중지'].map((value) => [
    `the status ${value}`,
    `IP,Status\n${A},${value}`,
  ]),
  ['"Off" under any heading', `IP,Switch\n${A},Off`],
  ['an unknown action', `IP,Action\n${A},Count`],
  ['a Korean status column', `IP,적용 여부\n${A},X`],
  ['a status with no header', `${A} 사용안함`],
  ['a first cell with a #', `Ticket,IP\n#REQ-7,${A}`],
  ['a first cell with a #, and no header', `#REQ-7,${A}`],
  ['a direction column', `IP,Direction\n${A},Outbound`],
])('an address under %s is listed and not allowed, unless only addresses count', (_, text) => {
  expect(read(text)).toMatchObject({ allowed: [], listed: [A] });
  expect(read(text, true)).toMatchObject({ allowed: [A], listed: [] });
});

test.each([
  ...['any', 'ALL', '*', '*.*.*.*', '0/0', '10/8', '10.', '3405803781', '전체', 'vpn.example.com'].flatMap((word) => [
    [`${A}\n${word}`, word],
    [`Source,Note\n${A},x\n${word},y`, word],
  ]),
  [`httpd: ${A}\nhttpd: ALL`, 'ALL'],
  [`httpd: ${A} ALL`, 'ALL'],
  [`Allow ${A}\nAllow all`, 'all'],
  [`bots:\n  - ${A}\n  - "*"`, '*'],
  [`${A} Google\n10/8 office`, '10/8'],
  [`IP,Note\n"${A}, any",x`, 'any'],
])('what lets others in is listed: %j', (text, listed) => {
  expect(read(text)).toEqual({ allowed: [A], listed: [listed], judged: true });
});

test.each([
  ['titles', `All Googlebot egress IPs\nSource: example.com\n1. Crawlers\n* Checked 24/7\n* ${A}`],
  ['a title of two cells', `Allowed IP ranges,March\nIP,Note\n${A},x`],
  ...['Active', 'Y', 'on', '사용', '사용 중', '허용', ''].map((value) => [
    `the status "${value}"`,
    `IP,상태\n${A},${value}`,
  ]),
  ['a status in words of its own', `IP,Status,State\n${A},Added,California`],
  ['dates and remarks', `IP,Date allowed,Status,Service\n${A},2026-01-05,Active (checked),outbound crawler`],
  ['a table that ends by denying', `Source,Port,Action\n${A},any,allow\nany,any,deny`],
  ['comments in a table', `IP,Ticket\n# was ${B}, once\n#${B},x\n${A},#REQ-7`],
])('a list with %s is understood', (_, text) => {
  expect(read(text)).toEqual({ allowed: [A], listed: [], judged: true });
});
