# One job that compares two builds. Save it in .github/workflows, and fill in OWNER, TAG and the PLACEHOLDER.
name: Code diffs

on: pull_request

permissions:
  actions: read # to fetch the last push's summary
  contents: read
  pull-requests: write # to comment

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - name: Check out the commit that the change starts from
        id: base
        run: |
          git worktree add --detach base "$(git merge-base "$MAIN" HEAD)"
          echo "commit=$(git -C base rev-parse HEAD)" >>"$GITHUB_OUTPUT"
        env:
          MAIN: ${{ github.event.pull_request.base.sha }}

      # PLACEHOLDER: leave the listings or object files built from base/ in out/base, and the change's in out/diff.
      # For Rust, build both commits in one folder instead, since paths end up in the code.
      - run: echo "Replace this step with your two builds." && exit 1

      # Also after a failed build, so that the comment says so. In a matrix, give each job its own name.
      - uses: OWNER/jit-report@TAG
        if: ${{ !cancelled() }}
        with:
          command: diff
          base: out/base
          diff: out/diff
          base-commit: ${{ steps.base.outputs.commit }}
          comment: true
