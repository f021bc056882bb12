# Save as .gitlab-ci.yml, and add a schedule. To approve or roll back, use "New pipeline" and fill in the variables.
# It needs the AWS CLI's variables, and PUSH_TOKEN: an access token with the write_repository scope.
variables:
  ACTION:
    description: What to do
    value: sync
    options: [sync, approve, rollback]
  SOURCE:
    description: For approve and rollback
    value: ""
  DIGEST:
    description: For approve, as the held run shows it
    value: ""
  REASON:
    description: For approve and rollback
    value: ""

crawlgate:
  image: node:24
  resource_group: crawlgate
  timeout: 20m
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(schedule|web)$/
  before_script:
    - apt-get update -qq && apt-get install -y -qq --no-install-recommends awscli jq
    - npm install --global --ignore-scripts ./crawlgate/crawlgate.tgz
    - git remote set-url origin "https://crawlgate:$PUSH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
  script:
    - BRANCH="$CI_COMMIT_BRANCH" BY="$GITLAB_USER_LOGIN" crawlgate/pipeline/run.sh "$ACTION" "$SOURCE" "$DIGEST"
