#!/usr/bin/env bash
# Creates or updates the IP sets that the aws-wafv2 exporter wrote. A set that is already right is not written.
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

# Prints the set's ID, or nothing. The CLI does not follow NextMarker itself.
find_id() {
  local page id marker=''
  while :; do
    page=$(waf list-ip-sets --limit 100 ${marker:+--next-marker "$marker"})
    id=$(jq -r --arg name "$name" '.IPSets[]? | select(.Name == $name) | .Id' <<<"$page")
    marker=$(jq -r 'select(.IPSets | length > 0) | .NextMarker // empty' <<<"$page")
    if [ -n "$id" ] || [ -z "$marker" ]; then break; fi
  done
  echo "$id"
}

# A lock token is good for one write. When another writer used it first, the set is read again.
update() {
  local attempt current changes error
  for attempt in 1 2 3 4 5; do
    current=$(waf get-ip-set --name "$name" --id "$id")
    changes=$(difference "$(jq .IPSet.Addresses <<<"$current")" "$(jq .Addresses "$file")")
    if [ -z "$changes" ]; then
      echo "$name: unchanged"
      return
    fi
    pause
    if error=$(waf update-ip-set --cli-input-json "file://$file" --id "$id" \
      --lock-token "$(jq -r .LockToken <<<"$current")" 2>&1 >/dev/null); then
      printf '%s: updated\n%s\n' "$name" "$changes"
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

written=''
for file in *.update.json; do
  # AWS would take an empty list, and empty the set.
  name=$(jq -er 'select(.Addresses | length > 0) | .Name' "$file") || {
    echo "$PWD/$file is missing, or has no addresses" >&2
    exit 1
  }
  scope=$(jq -er .Scope "$file")
  id=$(find_id)
  if [ -n "$id" ]; then
    update
  else
    pause
    waf create-ip-set --cli-input-json "file://${file%.update.json}.create.json" >/dev/null
    echo "$name: created"
  fi
done
