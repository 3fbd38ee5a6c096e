# A whole pipeline: fill in the step marked PLACEHOLDER. The report appears on the run's Extensions tab.
# This recipe has not been run on the live service.
#
# Pipeline variables:
#   JIT_REPORT_GIT  the URL of a git repository that holds jit-report
#   JIT_REPORT_REV  the commit to install (optional, but it keeps all jobs on one version)
trigger: none

# Azure Repos ignores this key: add a build validation policy there.
pr:
  - main

variables:
  # Keep in step with the matrix.
  EXPECT: linux-x64,osx-arm64,windows-x64

jobs:
  - job: collect
    strategy:
      # Not named PLATFORM, which MSBuild would read from the environment.
      matrix:
        linux_x64: { JIT_PLATFORM: linux-x64, IMAGE: ubuntu-latest }
        osx_arm64: { JIT_PLATFORM: osx-arm64, IMAGE: macOS-latest }
        windows_x64: { JIT_PLATFORM: windows-x64, IMAGE: windows-latest }
    pool:
      vmImage: $(IMAGE)
    steps:
      - bash: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report
        displayName: Install jit-report

      # PLACEHOLDER: build the base and diff JITs for $JIT_PLATFORM, and replay them.
      # - Leave the details CSVs, and any asm.<collection> listings, in jit-results/.
      # - Set the variable BASE_SHA to the base JIT's commit, with task.setvariable.
      # - Succeed if every replay finished, even with diffs or failed compilations: the report judges those.
      - bash: |
          echo "Replace this step with your build and replay." >&2
          exit 1
        displayName: Build and replay the JITs (PLACEHOLDER)

      - bash: |
          jit-report collect jit-results --platform "$JIT_PLATFORM" --attempt "$SYSTEM_JOBATTEMPT" \
            --base-commit "$BASE_SHA" --diff-commit "$BUILD_SOURCEVERSION" \
            -o "jit-job/$JIT_PLATFORM-$SYSTEM_JOBATTEMPT.json"
        displayName: Collect

      - publish: jit-job
        # A name can be used once in a run, and a retry is the same run.
        artifact: jit-job-$(JIT_PLATFORM)-$(System.JobAttempt)

  - job: summarize
    dependsOn: collect
    # Also after a job failed or timed out: its missing platform is what the report must show.
    condition: not(canceled())
    pool:
      vmImage: ubuntu-latest
    steps:
      - checkout: none

      - bash: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report
        displayName: Install jit-report

      - task: DownloadPipelineArtifact@2
        # Whatever does not arrive, --expect reports.
        continueOnError: true
        inputs:
          itemPattern: jit-job-*/**
          targetPath: $(System.DefaultWorkingDirectory)/jobs

      - bash: |
          # With no artifact at all, the download may leave no folder.
          mkdir -p jobs
          jit-report summarize jobs --expect "$EXPECT" --diff-commit "$BUILD_SOURCEVERSION" --ci azure \
            --markdown report/report.md --html report/report.html --json report/summary.json
        # Later jobs read the outputs as report.verdict and report.net_bytes.
        name: report
        displayName: Summarize

      - publish: report
        artifact: jit-report-$(System.JobAttempt)
        # Exit code 1 still leaves a report, and it is the one most worth reading.
        condition: succeededOrFailed()
