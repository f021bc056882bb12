# Save as .gitlab-ci.yml, and add a schedule. To approve or roll back, use "New pipeline" and fill in the inputs.
# It needs the AWS CLI's variables, and PUSH_TOKEN: an access token with the write_repository scope.
# These are inputs, because a new project lets nobody start a pipeline with variables.
spec:
  inputs:
    action:
      options: [sync, approve, rollback]
      default: sync
    source:
      description: For approve and rollback
      default: ""
    digest:
      description: The held change to approve, or the snapshot to withdraw
      default: ""
    reason:
      description: For approve and rollback
      default: ""
---
crawlgate:
  image: node:24
  resource_group: crawlgate
  timeout: 20m
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(schedule|web)$/
  # Inputs go through the environment, so that the shell never reads them as code.
  variables:
    ACTION: { value: "$[[ inputs.action ]]", expand: false }
    SOURCE: { value: "$[[ inputs.source ]]", expand: false }
    DIGEST: { value: "$[[ inputs.digest ]]", expand: false }
    REASON: { value: "$[[ inputs.reason ]]", expand: false }
  before_script:
    - apt-get update -qq && apt-get install -y -qq --no-install-recommends awscli jq
    - git remote set-url origin "https://crawlgate:$PUSH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
  script:
    - BRANCH="$CI_COMMIT_BRANCH" BY="$GITLAB_USER_LOGIN" crawlgate/pipeline/run.sh "$ACTION" "$SOURCE" "$DIGEST"
