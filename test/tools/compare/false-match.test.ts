import { describe, expect, test } from 'vitest';
import { parseAllowlist } from '../../../src/tools/compare/allowlist.js';

const [A, B] = ['192.0.2.0/27', '198.51.100.0/24'];

function read(text: string) {
  const { entries, faults } = parseAllowlist(text);
  return { allowed: entries.map((entry) => entry.text), listed: faults.map((fault) => fault.text) };
}

/** The same data on one line and on many. */
const json = (name: string, data: unknown, ...rest: string[]) =>
  [0, 2].map((indent) => [`${name}, indented by ${indent}`, JSON.stringify(data, null, indent), ...rest]);

const GEO = `geo $bots {\n default 0;\n ${A} 1;\n}\n`;
const ACL = `acl bots {\n ${A};\n}\n`;
const RULE = `-A INPUT -s ${A} -p tcp --dport 443 -j ACCEPT\n`;
const IP_SET = `resource "aws_wafv2_ip_set" "bots" {\n addresses = ["${A}"]\n}\n`;
const USE_SET = 'ip_set_reference_statement {\n arn = aws_wafv2_ip_set.bots.arn\n}';
const acl = (action: string, statement: string) =>
  `${IP_SET}resource "aws_wafv2_web_acl" "site" {\n default_action {\n block {}\n }\n rule {\n action {\n ${action} {}\n }\n statement {\n ${statement}\n }\n }\n}`;

describe('an address is listed, and not allowed', () => {
  test.each([
    ...json('a key beside it', { name: 'bots', denied: [{ IPProtocol: 'tcp' }], sourceRanges: [A] }),
    ...json('a key after it', { sourceRanges: [A], denied: [{ IPProtocol: 'all' }] }),
    ...json('an action that is an object', { Rules: [{ Statement: { Addresses: [A] }, Action: { Block: {} } }] }),
    ['a block beside it', `resource "fw" "bots" {\n source_ranges = ["${A}"]\n deny {\n  protocol = "tcp"\n }\n}`],
    ['a "then" block', `term bots {\n from {\n  source-address {\n ${A};\n }\n }\n then {\n  discard;\n }\n}`],
    ['an nft variable', `define bots = { ${A} }\nchain in {\n ip saddr $bots drop\n}`],
    ['an nft set', `set bots {\n elements = { ${A} }\n}\nchain in {\n ip saddr @bots tcp dport { 80, 443 } drop\n}`],
    ['a rule for all but a set', `set bots {\n elements = { ${A} }\n}\nchain in {\n ip saddr != @bots accept\n}`],
    ['a pf table', `table <bots> persist { ${A} }\nblock in quick from <bots> to any`],
    ['a list of pf tables', `table <bots> { ${A} }\nblock in from { <spam>, <bots> }`],
    ['an nft command', `nft add element inet t bots { ${A} }\nnft add rule inet t in ip saddr @bots drop`],
    ["Varnish's else", `${ACL}if (client.ip !~ bots) {\n return (pass);\n} else {\n return (synth(403));\n}`],
    ['a pf macro', `bots = "{ ${A} }"\nblock in from $bots`],
    ['a shell variable', `BOTS="${A}"\niptables -A INPUT -s \${BOTS} -j DROP`],
    ['a shell loop', `for net in ${A}; do\niptables -A INPUT -s $net -j DROP\ndone`],
    ['an ipset', `ipset add bots ${A}\niptables -A INPUT ! -i lo -m set --match-set bots src -j DROP`],
    ['a MikroTik list', `add address=${A} list=bots\nadd chain=input action=drop src-address-list=bots`],
    ['a Cisco group', `object-group network BOTS\n network-object ${A}\naccess-list 1 deny ip object-group BOTS any`],
    ['a Terraform local', `locals {\n bots = ["${A}"]\n}\nrule {\n action = "deny"\n ranges = local.bots\n}`],
    ['a Terraform resource', acl('block', USE_SET)],
    ...['$bots', '$bots = 1', '$bots != 0'].map((condition) => [
      `nginx's if (${condition})`,
      `${GEO}server {\n if (${condition}) { return 403; }\n}`,
    ]),
    ['Varnish', `${ACL}sub vcl_recv {\n if (client.ip ~ bots && req.url !~ "^/a") { return (synth(403)); }\n}`],
    ['HAProxy, with another list negated', `acl bots src ${A}\nhttp-request deny if !office bots`],
    ["Caddy's handle", `@bots remote_ip ${A}\nhandle @bots {\n respond 403\n}`],
    ["Apache's If", `<If "%{REMOTE_ADDR} -ipmatch '${A}'">\n Header set X-Bot 1\n Require all denied\n</If>`],
    ["Apache's variable", `SetEnvIfExpr "-R '${A}'" bots\nRequire not env bots`],
    ...['F', 'NC,F,L', 'R=403,L'].map((flags) => [
      `a rewrite with [${flags}]`,
      `RewriteCond expr "-R '${A}'"\nRewriteCond %{REQUEST_URI} ^/a\nRewriteRule ^ - [${flags}]`,
    ]),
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
    ...json('an egress key', { IpPermissions: [], IpPermissionsEgress: [{ IpRanges: [{ CidrIp: A }] }] }),
    ...json('a direction', { access: 'Allow', prefixes: [A], direction: 'Outbound' }),
    ...json('a destination key', { access: 'Allow', destinationAddressPrefixes: [A] }),
    ['an egress section', `spec:\n  egress:\n  - to:\n    - ipBlock:\n        cidr: ${A}`],
    ['an egress type', `resource "rule" "a" {\n cidr_blocks = ["${A}"]\n type = "egress"\n}`],
    ['an output chain', `-A OUTPUT -s ${A} -j ACCEPT`],
    ['a set of destinations', `ip daddr { ${A} } accept`],
    ['a direction column', `IP,Direction\n${A},Outbound`],
  ])('under %s', (_, text) => {
    expect(read(text)).toEqual({ allowed: [], listed: [A] });
  });
});

describe('what lets others in is listed', () => {
  test.each([
    ...['any', 'ALL', '*', '*.*.*.*', '0/0', '10/8', '10.', '3405803781', '전체'].flatMap((word) => [
      [`${word} in a plain list`, `${A}\n${word}`, word],
      [`${word} in hosts.allow`, `httpd: ${A}\nhttpd: ${word}`, word],
      [`${word} in a table`, `Source,Note\n${A},x\n${word},y`, word],
      [`${word} in brackets`, `table <bots> { ${A}, ${word} }`, word],
      [`${word} in YAML`, `bots:\n  - ${A}\n  - "${word}"`, word],
      [`${word} as a source`, `${RULE}-A INPUT -p tcp -s ${word} -j ACCEPT`, word],
    ]),
    ["ufw's status", `443/tcp ALLOW IN ${A}\n80/tcp ALLOW IN Anywhere (v6)`, 'Anywhere'],
    ["ufw's any", `ufw allow from ${A}\nufw allow proto tcp from any to any port 443`, 'any'],
    ['a short form with a label', `${A} Google\n10/8 office`, '10/8'],
    ['a last word', `httpd: ${A} ALL`, 'ALL'],
    ['everyone but some', `httpd: ${A}\nhttpd: ALL EXCEPT .example.com`, 'ALL'],
    ['a host name in a table', `IP,Note\n${A},x\nvpn.example.com,y`, 'vpn.example.com'],
    ['every service', `httpd: ${A}\nALL: ALL`, 'ALL'],
    ['a host name', `${RULE}-A INPUT -s office.example.com -j ACCEPT`, 'office.example.com'],
    ['an item of a cell', `IP,Note\n"${A}, any",x`, 'any'],
    ...json('a source field', [{ sourceAddressPrefixes: [A] }, { access: 'Allow', sourceAddressPrefix: '*' }], '*'),
    ...json('an item of an array', { ranges: ['*', A] }, '*'),
    ['a port with no source', `ufw allow from ${A}\nufw allow 443/tcp`, 'ufw allow 443/tcp'],
    ['ports with no source', `ip saddr ${A} accept\ntcp dport {22,443} accept`, 'tcp dport  {22,443}  accept'],
    ["a default with the entries' value", GEO.replace('default 0', 'default 1'), 'default 1'],
    ['a default that allows', `ufw default allow incoming\nufw allow from ${A}`, 'ufw default allow incoming'],
    ['a default action', `default_action {\n allow {}\n}\naddresses = ["${A}"]`, 'allow'],
    ['IIS', `<a allowUnlisted="true">\n<add ipAddress="${A}" allowed="true"/>`, '<a allowUnlisted="true">'],
  ])('%s', (_, text, listed) => {
    expect(read(text)).toEqual({ allowed: [A], listed: [listed] });
  });
});

describe('an ordinary allowlist is understood', () => {
  test.each([
    ...['$bots = 0', '$bots = "0"', '$bots != 1', '$other'].map((condition) => [
      `nginx's if (${condition})`,
      `${GEO}server {\n error_page 403 /a.html;\n if (${condition}) { return 403; }\n location /bots { deny all; }\n}`,
    ]),
    ['nginx, lifting a refusal', `${GEO}server {\n if ($bots) { set $blocked 0; }\n if ($blocked) { return 403; }\n}`],
    ['nginx, lifting a limit', `${GEO}map $bots $key {\n default $binary_remote_addr;\n 1 "";\n}`],
    ...['client.ip !~ bots', '!(client.ip ~ bots)', '!client.ip ~ bots'].map((condition) => [
      `Varnish's if (${condition})`,
      `${ACL}sub vcl_recv {\n if (${condition}) { return (synth(403)); }\n}`,
    ]),
    ["Varnish's else", `${ACL}if (client.ip ~ bots) {\n return (pass);\n} else {\n return (synth(403));\n}`],
    ['HAProxy', `acl bots src ${A}\nhttp-request deny if claims_bot !bots\nhttp-request deny unless bots`],
    [
      'pf',
      `table <bots> { ${A} }\nblock in all\nblock in from ! <bots>\npass in from <bots> to any port 443\npass out all`,
    ],
    [
      'nft',
      `table inet filter {\n set bots {\n elements = { ${A} }\n }\n set blocked {\n type ipv4_addr\n }\n chain input {\n policy accept;\n ct state invalid drop\n iif lo accept\n tcp dport 22 accept\n ip saddr @bots tcp dport { 80, 443 } accept\n ip saddr != @bots drop\n }\n chain output {\n policy accept;\n tcp dport 443 accept\n }\n}`,
    ],
    [
      'iptables',
      `*filter\n:INPUT ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\n-A OUTPUT -p tcp --dport 443 -j ACCEPT\n-A INPUT -i lo -j ACCEPT\n-A INPUT -p all -s ${A} -d 0/0 -j ACCEPT\n-A INPUT -s 0/0 -j DROP\nCOMMIT`,
    ],
    ['an ipset', `add bots ${A}\n-A INPUT -m set ! --match-set bots src -j DROP`],
    [
      'ufw',
      `ufw default deny incoming\nufw default allow outgoing\nufw allow from ${A} to any port 443\nufw deny from any to any port 443`,
    ],
    [
      "ufw's status",
      `Status: active\nDefault: deny (incoming), allow (outgoing)\nTo  Action  From\nAnywhere  ALLOW IN  ${A}\n443  DENY IN  Anywhere\n53  ALLOW OUT  Anywhere`,
    ],
    ['hosts.allow', `httpd: ${A}\nALL: ALL: DENY`],
    [
      'Apache',
      `AllowOverride All\nRewriteRule ^/old - [F]\n<If "%{HTTP_HOST} == 'a'">\nRequire all denied\n</If>\nRequire ip ${A}`,
    ],
    ['a Terraform rule that allows', acl('allow', USE_SET)],
    ['a Terraform rule that blocks the rest', acl('block', `not_statement {\n statement {\n ${USE_SET}\n }\n }`)],
    ...json('a default that blocks', {
      DefaultAction: { Block: {} },
      Rules: [{ Action: { Allow: {} }, Addresses: [A] }],
    }),
    ...json('a default that is a field', { defaultAction: 'Deny', ipRules: [{ value: A }] }),
    ...json('a last rule that denies', [
      { access: 'Allow', sourcePortRange: '*', destinationAddressPrefix: '*', sourceAddressPrefixes: [A] },
      { access: 'Deny', sourceAddressPrefix: '*' },
      { access: 'Allow', direction: 'Outbound', sourceAddressPrefix: '*' },
    ]),
    ...json('a last rule for "*"', [
      { action: 'allow', match: { srcIpRanges: [A] } },
      { action: 'deny(403)', match: { srcIpRanges: ['*'] } },
    ]),
    ...json('no egress rules', { IpPermissionsEgress: [], Egress: false, IpPermissions: [{ CidrIp: A }] }),
    ...json('an allowed protocol', { allowed: [{ IPProtocol: 'all' }], name: 'allow-https', sourceRanges: [A] }),
    [
      'ingress after egress',
      `policyTypes:\n- Egress\negress:\n- {}\nmethods:\n- "*"\ningress:\n- from:\n  - cidr: ${A}`,
    ],
    ['titles', `All Googlebot egress IPs\nSource: example.com\n1. Crawlers\n* Checked 24/7\n* ${A}`],
    ['a title of two cells', `Allowed IP ranges,March\nIP,Note\n${A},x`],
    ...['Active', 'Y', 'on', '사용', '사용 중', '허용', ''].map((value) => [
      `the status "${value}"`,
      `IP,상태\n${A},${value}`,
    ]),
    ['a status in words of its own', `IP,Status,State\n${A},Added,California`],
    ['rules with no final drop', `:INPUT ACCEPT [0:0]\n-A INPUT -s ${A} -j ACCEPT`],
    ['dates and remarks', `IP,Date allowed,Status,Service\n${A},2026-01-05,Active (checked),outbound crawler`],
    ...json('a bucket policy', { Effect: 'Allow', Principal: '*', Action: 's3:*', Condition: { SourceIp: [A] } }),
    ['a table that ends by denying', `Source,Port,Action\n${A},any,allow\nany,any,deny`],
    ['comments in a table', `IP,Ticket\n# was ${B}, once\n#${B},x\n${A},#REQ-7`],
  ])('%s', (_, text) => {
    expect(read(text)).toEqual({ allowed: [A], listed: [] });
  });
});
