# Save as .github/workflows/jit-comment.yml, and post-comment.sh as .github/scripts/post-comment.sh.
# Both take effect from the default branch. The repository variables are those of jit-diffs.yml.
# This recipe has not been run on the live service.
#
# A fork's run cannot comment, so this workflow does. Its token can write, so it runs nothing from the
# pull request and takes only job files from it, never finished Markdown or a pull request number.
name: JIT diffs comment

on:
  workflow_run:
    workflows: [JIT diffs]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

# Two at once could each create a comment. They queue, so that a late run of an old push cancels nothing.
concurrency:
  group: jit-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

defaults:
  run:
    shell: bash

env:
  JIT_REPORT_GIT: ${{ vars.JIT_REPORT_GIT }}
  JIT_REPORT_REV: ${{ vars.JIT_REPORT_REV }}
  HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
  # Keep in step with jit-diffs.yml.
  EXPECT: linux-x64,osx-arm64,windows-x64

jobs:
  comment:
    # Whatever the run's conclusion: a failed run must replace the last push's result too.
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      # With no ref this is the default branch. Never check out the pull request here.
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .github/scripts
          persist-credentials: false

      # Built here, because a binary from the other run's artifacts or cache could be the fork's.
      - name: Install jit-report
        run: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report

      - uses: actions/download-artifact@v4
        # Whatever does not arrive, --expect reports.
        continue-on-error: true
        with:
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
          pattern: jit-job-*
          # Outside the checkout, where it cannot replace the script.
          path: ${{ runner.temp }}/jobs

      - name: Render the comment
        env:
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        run: |
          mkdir -p "$RUNNER_TEMP/jobs"
          # Exit code 1 is bad news to post. Any other failure leaves no report.
          jit-report summarize "$RUNNER_TEMP/jobs" --expect "$EXPECT" --diff-commit "$HEAD_SHA" \
            --target github --report-url "$RUN_URL" --markdown comment.md || [ $? -eq 1 ]

      - name: Post the comment
        env:
          GH_TOKEN: ${{ github.token }}
          # The fork chooses these names, so they reach the shell only as variables.
          HEAD_REPOSITORY: ${{ github.event.workflow_run.head_repository.full_name }}
          HEAD_BRANCH: ${{ github.event.workflow_run.head_branch }}
        run: bash .github/scripts/post-comment.sh comment.md
