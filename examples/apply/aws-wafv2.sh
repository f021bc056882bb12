#!/usr/bin/env bash
# Creates or updates the IP sets that aws-wafv2 or aws-wafv2-verdict wrote, and the latter's rule group.
# What is already right is not written.
# Usage: aws-wafv2.sh FOLDER. It needs jq and the AWS CLI, with credentials and a region.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/difference.sh"
cd "${1:?usage: aws-wafv2.sh FOLDER}"
export AWS_PAGER=''

waf() {
  local flags=(--output json)
  if [ "$scope" = CLOUDFRONT ]; then flags+=(--region us-east-1); fi
  # Before version 2.13, the CLI does not read this variable itself.
  if [ -n "${AWS_ENDPOINT_URL:-}" ]; then flags+=(--endpoint-url "$AWS_ENDPOINT_URL"); fi
  aws wafv2 "$@" --scope "$scope" "${flags[@]}"
}

# summary_of KIND NAME: prints the summary of an ip-set or a rule-group, or nothing. The CLI does not follow NextMarker.
summary_of() {
  local page found marker=''
  while :; do
    page=$(waf "list-$1s" --limit 100 ${marker:+--next-marker "$marker"})
    found=$(jq -c --arg name "$2" '(.IPSets // .RuleGroups)[]? | select(.Name == $name)' <<<"$page")
    marker=$(jq -r 'select(.IPSets // .RuleGroups | length > 0) | .NextMarker // empty' <<<"$page")
    if [ -n "$found" ] || [ -z "$marker" ]; then break; fi
  done
  echo "$found"
}

# changes CURRENT FILE: prints how what AWS has differs from the file, or nothing.
changes() {
  if [ "$kind" = ip-set ]; then
    difference "$(jq .IPSet.Addresses <<<"$1")" "$(jq .Addresses "$2")"
  else
    jq -r --slurpfile new "$2" 'select((.RuleGroup.Rules // []) != $new[0].Rules) | "  Its rules were replaced."' <<<"$1"
  fi
}

# put KIND CREATE_FILE UPDATE_FILE: makes AWS equal to the files, and keeps the ARN under the name in $arns.
put() {
  local kind=$1 name summary
  name=$(jq -er .Name "$3")
  summary=$(summary_of "$kind" "$name")
  if [ -n "$summary" ]; then
    update "$(jq -r .Id <<<"$summary")" "$3"
  else
    pause
    summary=$(waf "create-$kind" --cli-input-json "file://$2" | jq .Summary)
    echo "$name: created"
  fi
  arns=$(jq --argjson summary "$summary" '.[$summary.Name] = $summary.ARN' <<<"$arns")
}

# A lock token is good for one write. When another writer used it first, AWS is read again.
update() {
  local id=$1 file=$2 attempt current changed error
  for attempt in 1 2 3 4 5; do
    current=$(waf "get-$kind" --name "$name" --id "$id")
    changed=$(changes "$current" "$file")
    if [ -z "$changed" ]; then
      echo "$name: unchanged"
      return
    fi
    pause
    if error=$(waf "update-$kind" --cli-input-json "file://$file" --id "$id" \
      --lock-token "$(jq -r .LockToken <<<"$current")" 2>&1 >/dev/null); then
      printf '%s: updated\n%s\n' "$name" "$changed"
      return
    fi
    if [[ $error != *WAFOptimisticLockException* ]]; then break; fi
  done
  echo "$name was not updated (attempt $attempt): $error" >&2
  return 1
}

# AWS takes one write a second.
pause() {
  if [ -n "$written" ]; then sleep 1; fi
  written=yes
}

written='' arns='{}'
for file in *.update.json; do
  scope=$(jq -er 'select(.Addresses) | .Scope' "$file") || {
    echo "$PWD/$file is missing, or is no IP set" >&2
    exit 1
  }
  put ip-set "${file%.update.json}.create.json" "$file"
done

# The rule names its sets, and AWS wants their ARNs.
if [ -e rule-group.json ]; then
  scope=$(jq -er .Scope rule-group.json)
  inputs=$(mktemp -d)
  trap 'rm -r "$inputs"' EXIT
  jq --argjson arns "$arns" '(.. | objects | select(.ARN) | .ARN) |= $arns[.]' rule-group.json >"$inputs/create.json"
  jq 'del(.Capacity)' "$inputs/create.json" >"$inputs/update.json"
  put rule-group "$inputs/create.json" "$inputs/update.json"
fi
