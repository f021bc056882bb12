#!/usr/bin/env bash
# Replaces the custom rules named Crawlgate* in an Application Gateway or Front Door WAF policy, and keeps the others.
# Usage: POLICY_ID=RESOURCE_ID azure.sh FOLDER. It needs jq and az, logged in.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/difference.sh"
cd "${1:?usage: azure.sh FOLDER}"

# The whole policy is read and written back, which drops any field that the API version does not know.
# If Azure has added fields that you use, set API_VERSION to a version that has them.
case "$(tr '[:upper:]' '[:lower:]' <<<"${POLICY_ID:?}")" in
*/applicationgatewaywebapplicationfirewallpolicies/*)
  version=2025-05-01 path='["properties","customRules"]'
  rules=$(jq -ce arrays app-gateway-rules.json)
  ;;
*/frontdoorwebapplicationfirewallpolicies/*)
  version=2025-11-01 path='["properties","customRules","rules"]'
  rules=$(jq -ce '.rules | arrays' front-door-rules.json)
  ;;
*)
  echo "POLICY_ID is not the resource ID of an Application Gateway or Front Door WAF policy" >&2
  exit 2
  ;;
esac

# az puts the address of the cloud in use before this.
url="$POLICY_ID?api-version=${API_VERSION:-$version}"
policy=$(az rest --method get --url "$url" --output json)
# This gives nothing if the rules are already there. Azure adds fields of its own, so only ours are compared.
changed=$(jq --argjson path "$path" --slurpfile new <(echo "$rules") '
  def ours: .name | startswith("Crawlgate");
  def summary: sort_by(.priority) | map([.name, .priority, .action, .state // .enabledState, (.matchConditions[] |
    [.operator, .matchVariable // .matchVariables[].variableName, .negateCondition // .negationConditon // false,
      (.matchValue // .matchValues | sort)])]);
  (getpath($path) // []) as $old
  | select(($old | map(select(ours)) | summary) != ($new[0] | summary))
  | setpath($path; ($old | map(select(ours | not))) + $new[0])' <<<"$policy")

if [ -z "$changed" ]; then
  echo "unchanged"
else
  # With the ETag, Azure refuses the write if someone has edited the policy since it was read.
  etag=$(jq -r '.etag // empty' <<<"$policy")
  az rest --method put --url "$url" ${etag:+--headers "If-Match=$etag"} --body @- --output none <<<"$changed"
  echo "updated"
  ranges='[.. | select(.name? | strings | startswith("Crawlgate")) | .matchConditions[] | (.matchValue // .matchValues)[]]'
  difference "$(jq "$ranges" <<<"$policy")" "$(jq "$ranges" <<<"$rules")"
fi
