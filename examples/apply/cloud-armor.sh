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
difference "$(jq "$ranges" <<<"$in_block")" "$(for priority in $used; do cat "rule-$priority.json"; done | jq -s "$ranges")"

for priority in $used; do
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
