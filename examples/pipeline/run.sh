#!/usr/bin/env bash
# One run of a WAF pipeline that keeps crawlgate's state in git. It needs crawlgate, git and jq.
#
#   run.sh [sync]
#   BY=NAME REASON=TEXT run.sh approve SOURCE DIGEST
#   BY=NAME REASON=TEXT run.sh rollback SOURCE
#
# It exits 0 when the WAF is current, 3 when a change waits for a person, and otherwise with an error.
set -euo pipefail
cd "$(dirname "$0")"

# Change this to suit your WAF, with the exporters in config.yaml.
apply() {
  ../apply/aws-wafv2.sh state/out/aws-wafv2
}

crawlgate() { command crawlgate --config config.yaml "$@"; }

# A queued or repeated job starts from an old commit, whose state could undo a newer decision.
branch=${BRANCH:-$(git symbolic-ref --short HEAD)}
git pull --quiet --ff-only origin "$branch"

# Stored files are named by their hashes, so git must not change their line ends.
mkdir -p state
echo '* -text' >state/.gitattributes
started=$(date -u +%FT%T)

action=${1:-sync}
case $action in
sync) ;;
approve) crawlgate approve --by "${BY:?}" --reason "${REASON:?}" -- "${2:?give the source}" "${3:?give the digest}" ;;
rollback) crawlgate rollback --by "${BY:?}" --reason "${REASON:?}" -- "${2:?give the source}" ;;
*)
  echo "expected sync, approve or rollback" >&2
  exit 2
  ;;
esac

# A failed download or a hold does not stop the run: the gate decides what may be applied.
result=0
crawlgate sync || result=$?

# Every pass changes the times in the state, but only a decision changes the journal.
git add --all --force -- state ':!state/locks'
if ! git diff --cached --quiet -- state/journal.jsonl; then
  decisions=$(git diff --cached --unified=0 -- state/journal.jsonl | sed -n 's/^+{/{/p' |
    jq -r '[.action, .source // .target, .digest[:12]?, (.by | values | "by " + .), .reason] | map(values) | join(" ")')
  author=crawlgate
  if [ "$action" != sync ]; then author=$BY; fi
  GIT_AUTHOR_NAME=$author git -c user.name=crawlgate -c user.email="${EMAIL:-crawlgate@localhost}" \
    commit --quiet -m "Record crawlgate's decisions" -m "$decisions"
fi

# The push comes first, so that the WAF never holds what the repository does not explain.
if [ "$(git rev-parse HEAD)" != "$(git rev-parse FETCH_HEAD)" ]; then
  git push --quiet origin "HEAD:refs/heads/$branch"
fi

# A pass that could not run leaves the status.json of an earlier commit, which must not open the gate.
if jq -e --arg started "$started" '.ok and .validUntil > (now | todate) and .time >= $started' \
  state/out/json/status.json >/dev/null; then
  apply
else
  echo "The gate is shut, so nothing was applied." >&2
  result=1
fi

# This shows each held change with its difference, and exits 3 if there is one.
review=0
crawlgate review || review=$?
if [ "$review" = 3 ]; then
  echo 'To accept a change here, start this job by hand with the action "approve", that source and that digest.'
fi
exit $((result == 0 ? review : result))
