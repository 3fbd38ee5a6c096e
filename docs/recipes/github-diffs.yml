# Save as .github/workflows/jit-diffs.yml, and fill in the step marked PLACEHOLDER.
# This recipe has not been run on the live service.
#
# Repository variables:
#   JIT_REPORT_GIT  the URL of a git repository that holds jit-report
#   JIT_REPORT_REV  the commit to install (optional, but it keeps all jobs on one version)
# If runs from forks do not get your variables, write their values under `env`.
name: JIT diffs

on: pull_request

permissions:
  contents: read

concurrency:
  group: jit-diffs-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  JIT_REPORT_GIT: ${{ vars.JIT_REPORT_GIT }}
  JIT_REPORT_REV: ${{ vars.JIT_REPORT_REV }}
  HEAD_SHA: ${{ github.event.pull_request.head.sha }}
  # Keep in step with the matrix, and with jit-comment.yml.
  EXPECT: linux-x64,osx-arm64,windows-x64

jobs:
  collect:
    strategy:
      # One platform's failure must not cost the others' results.
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-latest }
          - { platform: osx-arm64, runner: macos-latest }
          - { platform: windows-x64, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    env:
      # Not named PLATFORM, which MSBuild would read.
      JIT_PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
        with:
          # Not the default merge commit: the report names the commit that was pushed.
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false

      - name: Install jit-report
        run: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report

      # PLACEHOLDER: build the base and diff JITs for $JIT_PLATFORM, and replay them.
      # - Leave the details CSVs, and any asm.<collection> listings, in jit-results/.
      # - Append base_commit=<sha> to $GITHUB_OUTPUT.
      # - Succeed if every replay finished, even with diffs or failed compilations: the report judges those.
      - name: Build and replay the JITs (PLACEHOLDER)
        id: replay
        run: |
          echo "::error::Replace this step with your build and replay."
          exit 1

      - name: Collect
        env:
          ATTEMPT: ${{ github.run_attempt }}
          BASE_SHA: ${{ steps.replay.outputs.base_commit }}
        run: |
          jit-report collect jit-results --platform "$JIT_PLATFORM" --attempt "$ATTEMPT" \
            --base-commit "$BASE_SHA" --diff-commit "$HEAD_SHA" -o "jit-job/$JIT_PLATFORM-$ATTEMPT.json"

      - uses: actions/upload-artifact@v4
        with:
          # A name can be used once in a run, and a re-run is the same run.
          name: jit-job-${{ matrix.platform }}-${{ github.run_attempt }}
          path: jit-job/
          if-no-files-found: error

  summarize:
    needs: collect
    # Also after a failed job: its missing platform is what the report must show.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      verdict: ${{ steps.report.outputs.verdict }}
      net_bytes: ${{ steps.report.outputs.net_bytes }}
    steps:
      - name: Install jit-report
        run: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report

      - uses: actions/download-artifact@v4
        # Whatever does not arrive, --expect reports.
        continue-on-error: true
        with:
          pattern: jit-job-*
          path: jobs

      - name: Summarize
        id: report
        run: |
          # With no artifact at all, the download leaves no folder.
          mkdir -p jobs
          jit-report summarize jobs --expect "$EXPECT" --diff-commit "$HEAD_SHA" --ci github \
            --report-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" \
            --html report/report.html --json report/summary.json

      - uses: actions/upload-artifact@v4
        # Exit code 1 still leaves a report, and it is the one most worth reading.
        if: ${{ !cancelled() }}
        with:
          name: jit-report-${{ github.run_attempt }}
          path: report/
