# docs/ci.md shows how to use this action.
name: jit-report
description: Install jit-report, and collect one job's results or report on all of them.

inputs:
  command:
    description: collect, summarize or diff. With install, the step only puts jit-report on the PATH.
    required: true
  paths:
    description: The files or folders to read, one on each line. Without any, summarize downloads this run's job files.
  run-id:
    description: Another run whose job files summarize downloads, such as the one that triggered this workflow.
  base:
    description: What the base compiler produced, for collect or diff.
  diff:
    description: What the changed compiler produced, for collect or diff.
  base-profile:
    description: Profiles of the program that the base compiler built, one on each line, for collect or diff.
  diff-profile:
    description: Profiles of the program that the changed compiler built, one on each line, for collect or diff.
  known:
    description: Summaries, or folders of them, whose diffs summarize or diff takes off, one on each line.
  store-branch:
    description: The branch on which a push stores its summary, and from which any other run takes known diffs.
  platform:
    description: The target, such as linux-x64, for collect or diff.
  expect:
    description: The platforms that summarize must find, separated by commas.
  fail-on:
    description: The gates that fail the step, such as size>0.1%.
  base-commit:
    description: The commit that the base compiler was built from.
  wanted-base-commit:
    description: The commit that the base compiler should have been built from.
  diff-commit:
    description: The commit that the changed compiler was built from.
    default: ${{ github.event.workflow_run.head_sha || github.event.pull_request.head.sha || github.sha }}
  args:
    description: Further flags for the command, one on each line with its value. No shell reads them.
  name:
    description: Keeps this report's artifacts and comment apart from another report's.
    default: jit-report
  previous:
    description: Whether to compare with the pull request's last push.
    default: "true"
  comment:
    description: With true, keeps a comment on the pull request up to date. With quiet, starts none if nothing changed.
    default: "false"
  token:
    description: The token that reads other runs' artifacts, posts the comment and reaches the store.
    default: ${{ github.token }}
  bot-login:
    description: The account that the token posts as.
    default: github-actions[bot]
  version:
    description: The release to install. By default it is the one that this action belongs to.
  checksum:
    description: The SHA-256 of the release's SHA256SUMS file, to pin the binaries of every system.
  repository:
    description: Where the release is, as owner/name or a URL. By default it is this action's repository.
  binary:
    description: A jit-report program to use instead of a release.

outputs:
  verdict:
    description: The report's verdict, such as diffs or no-diffs.
    value: ${{ steps.run.outputs.verdict }}
  net_bytes:
    description: The change in code size. It is empty when no size was measured.
    value: ${{ steps.run.outputs.net_bytes }}
  folder:
    description: The folder that holds job.json, or report.md, report.html and summary.json.
    value: ${{ steps.run.outputs.folder }}

# Inputs and the event's fields reach the shell only as variables, because a pull request can choose their text.
runs:
  using: composite
  steps:
    - name: Install jit-report
      id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/prepare.sh"
      env:
        JR_COMMAND: ${{ inputs.command }}
        JR_PATHS: ${{ inputs.paths }}
        JR_BASE: ${{ inputs.base }}
        JR_DIFF: ${{ inputs.diff }}
        JR_EXPECT: ${{ inputs.expect }}
        JR_NAME: ${{ inputs.name }}
        JR_PREVIOUS: ${{ inputs.previous }}
        JR_COMMENT: ${{ inputs.comment }}
        JR_STORE_BRANCH: ${{ inputs.store-branch }}
        JR_VERSION: ${{ inputs.version }}
        JR_CHECKSUM: ${{ inputs.checksum }}
        JR_REPOSITORY: ${{ inputs.repository || github.action_repository }}
        JR_BINARY: ${{ inputs.binary }}

    # Finding no artifact is no failure here: the report then names the missing platforms.
    - name: Download the job files
      if: inputs.command == 'summarize' && inputs.paths == ''
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.name }}.job.*
        path: ${{ steps.prepare.outputs.work }}/jobs
        run-id: ${{ inputs.run-id || github.run_id }}
        # Only another run's artifacts need a token.
        github-token: ${{ inputs.run-id && inputs.token || '' }}

    - name: Fetch the last push's summary
      if: >-
        inputs.previous == 'true' && (inputs.command == 'summarize' || inputs.command == 'diff')
        && (github.event.pull_request.number || (inputs.run-id && github.event.workflow_run.event == 'pull_request'))
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/previous.sh"
      env:
        JR_NAME: ${{ inputs.name }}
        JR_WORK: ${{ steps.prepare.outputs.work }}
        JR_TOKEN: ${{ inputs.token }}
        JR_RUN_ID: ${{ inputs.run-id || github.run_id }}
        JR_PULL: ${{ github.event.pull_request.number }}
        JR_HEAD_REPOSITORY: ${{ github.event.workflow_run.head_repository.id || github.event.pull_request.head.repo.id }}
        JR_HEAD_BRANCH: ${{ github.event.workflow_run.head_branch || github.event.pull_request.head.ref }}
        JR_HEAD_SHA: ${{ github.event.workflow_run.head_sha || github.event.pull_request.head.sha }}

    - name: Fetch the stored summaries
      if: inputs.store-branch && github.event_name != 'push'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/store.sh" fetch
      env:
        JR_WORK: ${{ steps.prepare.outputs.work }}
        JR_STORE_BRANCH: ${{ inputs.store-branch }}
        JR_TOKEN: ${{ inputs.token }}

    - name: Run jit-report
      id: run
      if: inputs.command != 'install'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        JR_COMMAND: ${{ inputs.command }}
        JR_PATHS: ${{ inputs.paths }}
        JR_BASE: ${{ inputs.base }}
        JR_DIFF: ${{ inputs.diff }}
        JR_BASE_PROFILE: ${{ inputs.base-profile }}
        JR_DIFF_PROFILE: ${{ inputs.diff-profile }}
        JR_KNOWN: ${{ inputs.known }}
        JR_PLATFORM: ${{ inputs.platform }}
        JR_EXPECT: ${{ inputs.expect }}
        JR_FAIL_ON: ${{ inputs.fail-on }}
        JR_BASE_COMMIT: ${{ inputs.base-commit }}
        JR_WANTED_BASE_COMMIT: ${{ inputs.wanted-base-commit }}
        JR_DIFF_COMMIT: ${{ inputs.diff-commit }}
        JR_ARGS: ${{ inputs.args }}
        JR_NAME: ${{ inputs.name }}
        JR_WORK: ${{ steps.prepare.outputs.work }}
        JR_ATTEMPT: ${{ github.run_attempt }}
        JR_RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ inputs.run-id || github.run_id }}
        # The next push looks for the report under this name.
        JR_REPORT_KEY: ${{ github.event.pull_request.number && 'pr' || 'run' }}${{ github.event.pull_request.number || github.run_id }}

    - name: Upload the result
      if: inputs.command != 'install'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.run.outputs.folder }}
        if-no-files-found: error
        # A re-run replaces any report of this name. In the first attempt a second one fails here, before it comments.
        overwrite: ${{ github.run_attempt != '1' }}

    - name: Store the summary
      id: store
      if: inputs.store-branch && github.event_name == 'push'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/store.sh" save "$GITHUB_SHA"
      env:
        JR_WORK: ${{ steps.prepare.outputs.work }}
        JR_NAME: ${{ inputs.name }}
        JR_STORE_BRANCH: ${{ inputs.store-branch }}
        JR_TOKEN: ${{ inputs.token }}

    - name: Upload the history
      if: steps.store.outputs.history
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}.history
        path: ${{ steps.store.outputs.history }}
        if-no-files-found: error
        overwrite: true

    # The token of a fork's pull_request run cannot write. docs/recipes/github-comment.yml comments for it.
    - name: Post the comment
      if: >-
        inputs.comment != 'false' && (inputs.command == 'summarize' || inputs.command == 'diff')
        && (github.event.pull_request.head.repo.full_name == github.repository
        || github.event.workflow_run.event == 'pull_request')
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
      env:
        JR_WORK: ${{ steps.prepare.outputs.work }}
        JR_COMMENT: ${{ inputs.comment }}
        JR_TOKEN: ${{ inputs.token }}
        JR_BOT_LOGIN: ${{ inputs.bot-login }}
        JR_PULL: ${{ github.event.pull_request.number }}
        JR_HEAD_REPOSITORY: ${{ github.event.workflow_run.head_repository.id }}
        JR_HEAD_BRANCH: ${{ github.event.workflow_run.head_branch }}
        JR_HEAD_SHA: ${{ github.event.workflow_run.head_sha || github.event.pull_request.head.sha }}

    - name: Fail if the report does
      if: steps.run.outputs.status == '1'
      shell: bash
      run: |
        echo "The run failed, is incomplete or tripped a gate. The report says which." >&2
        exit 1
