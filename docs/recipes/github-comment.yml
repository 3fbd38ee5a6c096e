# Save as .github/workflows/jit-comment.yml, and fill in OWNER and TAG. It takes effect from the default branch.
#
# A fork's run cannot comment, so this workflow does. Its token can write, so never check out the pull request here.
# It takes only JSON data from the other run, never a program, finished Markdown or a pull request number.
name: JIT diffs comment

on:
  workflow_run:
    workflows: [JIT diffs]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

jobs:
  comment:
    # A failed run must replace the last push's result too. One that awaits approval counts as completed, but has not run.
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.conclusion != 'action_required' && github.event.workflow_run.conclusion != 'skipped'
    # Two runs for one commit could each create a comment, so they take turns. A run that joins a group cancels
    # the one waiting in it, so each commit has its own group: a late run of an old push cannot cancel the newest.
    concurrency:
      group: >-
        jit-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch
        }}-${{ github.event.workflow_run.head_sha }}
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/jit-report@TAG
        with:
          command: summarize
          run-id: ${{ github.event.workflow_run.id }}
          # Keep in step with jit-diffs.yml.
          expect: linux-x64,osx-arm64,windows-x64
          # The other workflow fails the pull request. This one makes the report again, so give it the same
          # store-branch and gates, if any, as in none,size>1%. A gate that trips fails this step too, after it comments.
          fail-on: none
          comment: true
