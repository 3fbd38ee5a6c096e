# A steps template for a job that already runs superpmi.py. One summarize step reads the work items' JSON
# summaries, logs and Asmdiffs_*.zip as they are, so there is no collect step.
# This recipe has not been run on the live service.
#
# Set JIT_REPORT_GIT and JIT_REPORT_REV as in azure-pipelines.yml. Then, once the results are downloaded:
#
#   - template: azure-superpmi.yml
#     parameters:
#       results: $(HelixResultLocation)
#       setupLog: $(Agent.TempDirectory)/setup.log
#       expect: windows-x86,linux-arm
parameters:
  # The folder with the work items' files, at any depth.
  - name: results
    type: string
  # The output of the step that runs jitrollingbuild.py. Only it tells which baseline was used, and the
  # pipeline does not keep it: in bash, `set -o pipefail` and end that command with `2>&1 | tee <this file>`.
  - name: setupLog
    type: string
  # The platforms that this job replays.
  - name: expect
    type: string

steps:
  - bash: cargo install --locked --git "${JIT_REPORT_GIT:?}" ${JIT_REPORT_REV:+--rev "$JIT_REPORT_REV"} jit-report
    displayName: Install jit-report
    condition: succeededOrFailed()

  - bash: |
      # A job that failed early has neither results nor a log, and still gets a report.
      mkdir -p "$RESULTS"
      log=()
      if [ -f "$SETUP_LOG" ]; then
        log=(--log "$SETUP_LOG")
      else
        echo "##vso[task.logissue type=warning]There is no setup log, so the baseline is not checked."
      fi
      jit-report summarize "$RESULTS" "${log[@]}" --expect "$EXPECT" --ci azure \
        --markdown "$REPORT/report.md" --html "$REPORT/report.html" --json "$REPORT/summary.json"
    name: report
    displayName: Summarize
    condition: succeededOrFailed()
    env:
      RESULTS: ${{ parameters.results }}
      SETUP_LOG: ${{ parameters.setupLog }}
      EXPECT: ${{ parameters.expect }}
      REPORT: $(Agent.TempDirectory)/jit-report

  - publish: $(Agent.TempDirectory)/jit-report
    # A name can be used once in a run, and several jobs may use this template.
    artifact: jit-report-$(System.PhaseName)-$(System.JobName)-$(System.JobAttempt)
    # Exit code 1 still leaves a report, and it is the one most worth reading.
    condition: succeededOrFailed()
