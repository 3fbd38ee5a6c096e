#!/usr/bin/env bash
# Finds the report of a pull request's last push on Azure Pipelines, for the next step to download. Needs curl and jq.
#
# Usage: azure-previous.sh NAME
# It reads the pipeline's predefined variables and SYSTEM_ACCESSTOKEN.
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

export PREFIX=${1:?usage: azure-previous.sh NAME}.report.
api=$SYSTEM_TEAMPROJECTID/_apis/build/builds

# The comparison is an extra: without it there is still a report.
give_up() {
  warn "The last push's summary could not be found, because the pipeline's earlier runs cannot be read."
  exit 0
}

# All runs of one pull request have the branch refs/pull/N/merge. Another run of this commit is no earlier push.
runs=$(
  azure_api "$api?api-version=7.1&definitions=$SYSTEM_DEFINITIONID&queryOrder=queueTimeDescending&%24top=50" \
    --get --data-urlencode "branchName=$BUILD_SOURCEBRANCH" | query '
      [.value[] | select(.id < (env.BUILD_BUILDID | tonumber) and .sourceVersion != env.BUILD_SOURCEVERSION) | .id]
      | sort | reverse[]'
) || give_up

# A run that was cancelled has no report, and one that was retried has one for each attempt.
for run in $runs; do
  attempt=$(
    azure_api "$api/$run/artifacts?api-version=7.1" |
      query '[.value[].name | select(startswith(env.PREFIX)) | ltrimstr(env.PREFIX) | tonumber?] | max // empty'
  ) || give_up
  if [[ -n $attempt ]]; then
    set_output previous_run "$run"
    set_output previous_artifact "$PREFIX$attempt"
    exit 0
  fi
done
echo "No earlier push of this pull request has a report."
