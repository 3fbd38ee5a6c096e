# The Azure Pipelines counterpart of action.yml, which describes the parameters that the two share.
# Copy this whole folder into your repository. docs/ci.md shows how to use it.
# This template has not been run on the live service.
parameters:
  - { name: command, type: string, values: [collect, summarize, diff, install] }
  - { name: paths, type: string, default: "" }
  - { name: base, type: string, default: "" }
  - { name: diff, type: string, default: "" }
  - { name: platform, type: string, default: "" }
  - { name: expect, type: string, default: "" }
  - { name: failOn, type: string, default: "" }
  - { name: baseCommit, type: string, default: "" }
  - { name: diffCommit, type: string, default: $(Build.SourceVersion) }
  - { name: args, type: string, default: "" }
  - { name: name, type: string, default: jit-report }
  - { name: previous, type: boolean, default: true }
  - { name: comment, type: boolean, default: false }
  # For a comment on a repository at GitHub: a secret token and, if it is an app's, the account that it posts as.
  - { name: githubToken, type: string, default: "" }
  - { name: botLogin, type: string, default: "" }
  - { name: repository, type: string, default: $(JIT_REPORT_REPOSITORY) }
  - { name: version, type: string, default: $(JIT_REPORT_VERSION) }
  - { name: checksum, type: string, default: "" }
  - { name: binary, type: string, default: "" }
  # Where the copy of this folder is.
  - { name: scripts, type: string, default: eng/jit-report }
  # With succeededOrFailed(), there is a report even after an earlier step of the job failed.
  - { name: condition, type: string, default: succeeded() }
  # Later jobs read the outputs as <stepName>.verdict and <stepName>.net_bytes.
  - { name: stepName, type: string, default: report }

# Parameters reach the shell only as variables, so their text is never run.
steps:
  - bash: |
      # Variables last for the whole job, which may have used this template before.
      for name in previous_run status; do echo "##vso[task.setvariable variable=jit_report_$name]"; done
      bash "$SCRIPTS/prepare.sh"
    displayName: Install jit-report
    condition: ${{ parameters.condition }}
    env:
      SCRIPTS: ${{ parameters.scripts }}
      INPUT_COMMAND: ${{ parameters.command }}
      INPUT_PATHS: ${{ parameters.paths }}
      INPUT_BASE: ${{ parameters.base }}
      INPUT_DIFF: ${{ parameters.diff }}
      INPUT_EXPECT: ${{ parameters.expect }}
      INPUT_NAME: ${{ parameters.name }}
      INPUT_PREVIOUS: ${{ parameters.previous }}
      INPUT_COMMENT: ${{ parameters.comment }}
      INPUT_VERSION: ${{ parameters.version }}
      INPUT_CHECKSUM: ${{ parameters.checksum }}
      INPUT_REPOSITORY: ${{ parameters.repository }}
      INPUT_BINARY: ${{ parameters.binary }}

  - ${{ if and(eq(parameters.command, 'summarize'), eq(parameters.paths, '')) }}:
      - task: DownloadPipelineArtifact@2
        displayName: Download the job files
        condition: ${{ parameters.condition }}
        inputs:
          itemPattern: ${{ parameters.name }}.job.*/**
          targetPath: $(jit_report_work)/jobs

  - ${{ if and(parameters.previous, in(parameters.command, 'summarize', 'diff')) }}:
      - bash: bash "$SCRIPTS/azure-previous.sh" "$INPUT_NAME"
        displayName: Find the last push's summary
        condition: and(${{ parameters.condition }}, eq(variables['Build.Reason'], 'PullRequest'))
        env:
          SCRIPTS: ${{ parameters.scripts }}
          INPUT_NAME: ${{ parameters.name }}
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - task: DownloadPipelineArtifact@2
        displayName: Download the last push's summary
        condition: and(${{ parameters.condition }}, ne(variables['jit_report_previous_run'], ''))
        # Without it there is still a report.
        continueOnError: true
        inputs:
          buildType: specific
          project: $(System.TeamProjectId)
          definition: $(System.DefinitionId)
          buildVersionToDownload: specific
          pipelineId: $(jit_report_previous_run)
          artifactName: $(jit_report_previous_artifact)
          itemPattern: summary.json
          targetPath: $(jit_report_work)/previous

  - ${{ if ne(parameters.command, 'install') }}:
      - bash: |
          if [[ $BUILD_REPOSITORY_PROVIDER == GitHub ]]; then export TARGET=github; else export TARGET=azure-comment; fi
          bash "$SCRIPTS/run.sh"
        name: ${{ parameters.stepName }}
        displayName: Run jit-report
        condition: ${{ parameters.condition }}
        env:
          SCRIPTS: ${{ parameters.scripts }}
          INPUT_COMMAND: ${{ parameters.command }}
          INPUT_PATHS: ${{ parameters.paths }}
          INPUT_BASE: ${{ parameters.base }}
          INPUT_DIFF: ${{ parameters.diff }}
          INPUT_PLATFORM: ${{ parameters.platform }}
          INPUT_EXPECT: ${{ parameters.expect }}
          INPUT_FAIL_ON: ${{ parameters.failOn }}
          INPUT_BASE_COMMIT: ${{ parameters.baseCommit }}
          INPUT_DIFF_COMMIT: ${{ parameters.diffCommit }}
          INPUT_ARGS: ${{ parameters.args }}
          INPUT_NAME: ${{ parameters.name }}
          WORK: $(jit_report_work)
          ATTEMPT: $(System.JobAttempt)
          RUN_URL: $(System.CollectionUri)$(System.TeamProjectId)/_build/results?buildId=$(Build.BuildId)
          # A name can be used once in a run, and a retry is the same run.
          REPORT_KEY: $(System.JobAttempt)

      - publish: $(jit_report_folder)
        artifact: $(jit_report_artifact)
        displayName: Upload the result
        condition: and(${{ parameters.condition }}, ne(variables['jit_report_status'], ''))

  - ${{ if and(parameters.comment, in(parameters.command, 'summarize', 'diff')) }}:
      - bash: bash "$SCRIPTS/azure-comment.sh" "$FOLDER/report.md"
        displayName: Post the comment
        condition: >-
          and(${{ parameters.condition }}, ne(variables['jit_report_status'], ''),
          eq(variables['Build.Reason'], 'PullRequest'))
        env:
          SCRIPTS: ${{ parameters.scripts }}
          FOLDER: $(jit_report_folder)
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)
          GH_TOKEN: ${{ parameters.githubToken }}
          BOT_LOGIN: ${{ parameters.botLogin }}

  - bash: |
      echo "The run failed, is incomplete or tripped a gate. The report says which." >&2
      exit 1
    displayName: Fail if the report does
    condition: and(${{ parameters.condition }}, eq(variables['jit_report_status'], '1'))
