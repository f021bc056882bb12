#!/usr/bin/env bash
# Makes a policy's block of priorities equal to the rules that the cloud-armor exporter wrote.
# Usage: POLICY=NAME cloud-armor.sh FOLDER. It needs jq and gcloud, with credentials and a project.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/difference.sh"
cd "${1:?usage: cloud-armor.sh FOLDER}"

# gcloud prints the policy inside an array.
policy=$(gcloud compute security-policies describe "${POLICY:?}" --format=json | jq -e '.[0]')
rule() { gcloud compute security-policies rules "$@" --security-policy="$POLICY" --quiet; }
summary='[.action, .description, .preview // false, (.match.config.srcIpRanges // [] | sort)]'

used=$(jq -er '.used | join(" ")' priorities.json)
in_block=$(jq --slurpfile block priorities.json '.rules | map(select(.priority | IN($block[0] | .used[], .unused[])))' <<<"$policy")
ranges='map(.match.config.srcIpRanges[]?)'
new=$(for priority in $used; do cat "rule-$priority.json"; done | jq -s .)
difference "$(jq "$ranges" <<<"$in_block")" "$(jq "$ranges" <<<"$new")"

# A range that moves must reach its new rule before it leaves the old one. Ranges keep their order, so it is enough to
# write the rules that take from an earlier rule backwards, and then the others forwards.
order=$(jq -s '
  def ranges: .match.config.srcIpRanges[]?;
  INDEX(.[0][] | {priority, range: ranges}; .range) as $old
  | def takes_from_earlier: .priority > ([$old[ranges].priority | values] | min // infinite);
  .[1] | sort_by(if takes_from_earlier then -.priority else .priority end)[].priority' <<<"$in_block $new")

for priority in $order; do
  file=rule-$priority.json
  current=$(jq -c --argjson priority "$priority" ".rules[] | select(.priority == \$priority) | $summary" <<<"$policy")
  wanted=$(jq -c "$summary" "$file")
  if [ "$current" = "$wanted" ]; then continue; fi
  if [ -n "$current" ]; then verb=update; else verb=create; fi
  rule "$verb" "$priority" --action=allow --no-preview --description="$(jq -r .description "$file")" \
    --src-ip-ranges="$(jq -r '.match.config.srcIpRanges | join(",")' "$file")"
done

left_over=$(jq --slurpfile block priorities.json '.rules[].priority | select(IN($block[0].unused[]))' <<<"$policy")
for priority in $left_over; do rule delete "$priority"; done
