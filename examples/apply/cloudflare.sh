#!/usr/bin/env bash
# Creates the lists that the cloudflare exporter wrote, if need be, and replaces their items if they differ.
# Usage: ACCOUNT_ID=... API_TOKEN=... cloudflare.sh FOLDER. It needs curl and jq.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/difference.sh"
cd "${1:?usage: cloudflare.sh FOLDER}"
api="https://api.cloudflare.com/client/v4/accounts/${ACCOUNT_ID:?}/rules/lists"
: "${API_TOKEN:?}"

# The token goes in by stdin, since any user can read a command line. --retry waits out a 429.
call() {
  curl -fsS --max-time 60 --retry 5 -H @- -H 'Content-Type: application/json' "$@" <<<"Authorization: Bearer $API_TOKEN"
}

# Prints the list's ranges as one array.
ranges() {
  local page cursor=''
  while :; do
    page=$(call -G ${cursor:+--data-urlencode "cursor=$cursor"} "$api/$id/items")
    jq '.result[].ip' <<<"$page"
    cursor=$(jq -r '.result_info.cursors.after // empty' <<<"$page")
    if [ -z "$cursor" ]; then break; fi
  done | jq -s .
}

for file in *.items.json; do
  name=${file%.items.json}
  jq -e arrays "$file" >/dev/null
  id=$(call "$api" | jq -r --arg name "$name" '.result[] | select(.name == $name) | .id')
  if [ -z "$id" ]; then id=$(call -d "@$name.list.json" "$api" | jq -er .result.id); fi
  current=$(ranges)
  changes=$(difference "$current" "$(jq 'map(.ip)' "$file")")
  if [ -z "$changes" ]; then
    echo "$name: unchanged"
    continue
  fi
  operation=$(call -X PUT -d "@$file" "$api/$id/items" | jq -er .result.operation_id)

  # The write is only queued, and an account may have one at a time.
  for _ in {1..150}; do
    result=$(call "$api/bulk_operations/$operation" | jq -c .result)
    status=$(jq -r .status <<<"$result")
    if [ "$status" != pending ] && [ "$status" != running ]; then break; fi
    sleep 2
  done
  if [ "$status" != completed ]; then
    echo "$name was not updated: $result" >&2
    exit 1
  fi
  printf '%s: updated\n%s\n' "$name" "$changes"
done
