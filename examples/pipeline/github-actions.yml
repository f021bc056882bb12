# Save as .github/workflows/crawlgate.yml. To approve or roll back, start it by hand with "Run workflow".
name: crawlgate

on:
  schedule:
    - cron: "17 */4 * * *"
  workflow_dispatch:
    inputs:
      action:
        type: choice
        options: [sync, approve, rollback]
        default: sync
      source:
        description: For approve and rollback
      digest:
        description: The held change to approve, or the snapshot to withdraw
      reason:
        description: For approve and rollback

permissions:
  contents: write
  id-token: write

concurrency: crawlgate

jobs:
  sync:
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      # Inputs go through the environment, so that the shell never reads them as code.
      - run: crawlgate/pipeline/run.sh "$ACTION" "$SOURCE" "$DIGEST"
        env:
          ACTION: ${{ inputs.action }}
          SOURCE: ${{ inputs.source }}
          DIGEST: ${{ inputs.digest }}
          REASON: ${{ inputs.reason }}
          BY: ${{ github.triggering_actor }}
