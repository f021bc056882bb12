#!/usr/bin/env bash
# One run of a WAF pipeline that keeps crawlgate's state in git. It needs git, jq, and Node or crawlgate.
#
#   run.sh [sync]
#   BY=NAME REASON=TEXT run.sh approve SOURCE DIGEST
#   BY=NAME REASON=TEXT run.sh rollback SOURCE DIGEST
#
# It exits 0 when the WAF is current, 3 when a change waits for a person, and otherwise with an error.
set -euo pipefail
cd "$(dirname "$0")"

# Change this to suit your WAF, with the exporters in config.yaml.
apply() {
  ../apply/aws-wafv2.sh state/out/aws-wafv2
}

# A queued or repeated job starts from an old commit, whose state could undo a newer decision.
branch=${BRANCH:-$(git symbolic-ref --short HEAD)}
git pull --quiet --ff-only origin "$branch"

# The package has its libraries built in, so nothing is installed or downloaded.
program=(crawlgate)
if [ -e ../crawlgate.tgz ]; then
  unpacked=$(mktemp -d)
  trap 'rm -r "$unpacked"' EXIT
  tar -xzf ../crawlgate.tgz -C "$unpacked"
  program=(node "$unpacked/package/dist/crawlgate.cjs")
fi
crawlgate() { command "${program[@]}" --config config.yaml "$@"; }

# Stored files are named by their hashes, so git must not change their line ends.
mkdir -p state
echo '* -text' >state/.gitattributes
started=$(date -u +%FT%T)

action=${1:-sync}
case $action in
sync) ;;
approve | rollback)
  # With the digest, a job that is run again does not decide a second time.
  crawlgate "$action" --by "${BY:?}" --reason "${REASON:?}" -- "${2:?give the source}" "${3:?give the digest}"
  ;;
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
gate_is_open() {
  jq -e --arg started "$started" '.ok and .validUntil > (now | todate) and .time >= $started' \
    state/out/json/status.json >/dev/null
}

# Another job may decide and apply while this one is slow. So apply until the branch has stood still during an apply.
outcome=''
while :; do
  git fetch --quiet origin "$branch"
  if ! git diff --quiet HEAD FETCH_HEAD -- state; then
    echo "Another job has changed the state, so this one goes on with that."
    git restore --staged --worktree -- state
    git merge --quiet --ff-only FETCH_HEAD
    started=''
  elif [ -n "$outcome" ]; then
    break
  fi
  if gate_is_open; then
    # In the background, because "apply ||" would carry on after a failed command in it.
    apply &
    wait $! && outcome=applied || outcome=failed
  else
    echo "The gate is shut, so these lists were not applied." >&2
    outcome=failed
  fi
done

# The first shows the digests in force, which a rollback names. The second shows each held change, and then exits 3.
crawlgate status || true
review=0
crawlgate review || review=$?
if [ "$review" = 3 ]; then
  echo 'To end a hold, start this job by hand with the action "approve", that source and that digest.'
  echo 'After a rollback, wait until the publisher has corrected its list, and approve that one.'
fi

if [ "$outcome" != applied ]; then exit 1; fi
# The hold is what a rollback asks for.
if [ "$action" = rollback ]; then exit 0; fi
exit $((result == 0 ? review : result))
