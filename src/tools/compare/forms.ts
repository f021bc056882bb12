/** A syntax in which a file does nothing but list addresses. In its patterns `@` is an address, and a space is any spaces. */
export interface Form {
  statements: readonly string[];
  /** A statement whose addresses are kept out. Its group is the word that says so. */
  refusal?: string;
  /** A statement after which nothing is let in. */
  end?: string;
  /** What the file must hold. */
  marker?: RegExp;
}

/** The kernel's options for an element, none of which changes what it admits. */
const IPSET_OPTIONS = String.raw`(?: (?:timeout|packets|bytes) \d+| -exist)*`;
const IPSET_ELEMENT = String.raw`(?:add \S+ )?@${IPSET_OPTIONS}`;
/** A set that crawlgate's own files empty before they fill it. */
const OWN_SET = String.raw`\w+_v[46]`;
const JSON_PUNCTUATION = String.raw`[{}[\],]|"@"`;

export const FORMS: readonly Form[] = [
  // nginx's `allow` and `geo`.
  {
    statements: [
      String.raw`allow @\s*;`,
      String.raw`geo (?:\$remote_addr )?\$\w+\s*\{|ranges;|default (?:0|"")\s*;|@ "?[\w-]+"?\s*;|\}`,
    ],
    refusal: String.raw`(deny) @\s*;|@ "?(0|""|off|no|false|deny)"?\s*;`,
    end: String.raw`deny all\s*;`,
  },
  // Apache.
  {
    statements: [String.raw`(?:Require ip )?@|\\$|</?RequireAny>|Require all denied`],
    refusal: '(Require not) ip(?: @)+|(Deny) from(?: @)+',
  },
  // `ipset save` and `ipset list`.
  {
    statements: [
      IPSET_ELEMENT,
      String.raw`(?:create \S+|Type:) hash:(?:net|ip)(?!.*mask)(?: .*)?$`,
      '(?:Name|Revision|Header|Size in memory|References|Number of entries|Members):(?!.*(?:mask|@)).*',
      `(?:flush|destroy) ${OWN_SET}_t$|swap ${OWN_SET}_t ${OWN_SET}$`,
    ],
    refusal: `${IPSET_ELEMENT} (nomatch)${IPSET_OPTIONS}`,
  },
  // `nft list set`, and the commands that fill a set.
  {
    statements: [
      String.raw`[@,;}]|table \w+ \S+ \{|set \S+ \{|elements = \{`,
      String.raw`type ipv[46]_addr|typeof ip6? saddr|flags \w+(?:,\s*\w+)*|auto-merge|policy (?:performance|memory)`,
      String.raw`(?:size|timeout|expires|gc-interval) \w+|counter(?: packets \d+ bytes \d+)?`,
      String.raw`add table \w+ \S+$|add (?:set|element) \w+ \S+ \S+ \{|flush set \w+ \S+ ${OWN_SET}$`,
    ],
  },
  // firewalld's ipset.
  {
    statements: [
      String.raw`<\?xml [^>]*>|<ipset type="hash:net">|</ipset>|<entry>@</entry>`,
      '<(?:short|description)>[^<@]*</(?:short|description)>|<option name="(?:family|maxelem)" value="\\w+"/>',
    ],
  },
  // An array of addresses, Google's schema, and what crawlgate writes for clouds and Terraform.
  {
    statements: [
      JSON_PUNCTUATION,
      String.raw`"(?:prefixes|ipv[46]Prefix|\w+_ipv[46]|Addresses|ip|ip_block|crawlgate_acg_rules)":`,
      '"(?:rules|match|config|srcIpRanges|matchConditions|matchVariables|matchValues?)":',
      String.raw`"(?:creationTime|name|Scope|IPAddressVersion|protocol|port_range|priority)":\s*(?:"[^"@]*"|\d+)`,
      String.raw`"(?:action|state|enabledState|ruleType|operator|versionedExpr)":\s*"(?:Allow|Enabled|MatchRule|IPMatch|SRC_IPS_V1)"`,
      String.raw`"(?:preview|negationConditon|negateCondition)":\s*false|"variableName":\s*"RemoteAddr"|"matchVariable":\s*"SocketAddr"`,
    ],
  },
  // ranges.json, whose keys are the names of lists and sources.
  { statements: [JSON_PUNCTUATION, String.raw`"[\w-]+":?|1`], marker: /^\{\s*"schemaVersion": ?1,\s*"digest"/ },
  // Naver Cloud's form body.
  { statements: [String.raw`accessControlGroupRuleList\.\d+\.(?:ipBlock=@|protocolTypeCode=TCP|portRange=[\d-]+)&?`] },
];
