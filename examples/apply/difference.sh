# shellcheck shell=bash
# The apply scripts share this, so that a range which someone added by hand never goes unnoticed.

# difference OLD NEW: takes two JSON arrays of ranges, and prints a line for each range that goes or comes.
# A cloud may write IPv6 out in full, or a single address without its length, so ranges are compared in one spelling.
difference() {
  jq -rs '
    def expand: split("::") | map(split(":")) | .[0] + [range(8 - (add | length)) | "0"] + .[1];
    def spell: split("/") as [$address, $length]
      | if contains(":")
        then [($address | ascii_downcase | expand | map(("0000" + .)[-4:]) | join(":")), $length // "128"]
        else [$address, $length // "32"] end;
    def only($these; $those): $these | to_entries[] | select(.key | in($those) | not) | .value;
    map(INDEX(.[]; spell)) as [$old, $new] | "  - \(only($old; $new))", "  + \(only($new; $old))"' <<<"$1 $2"
}
