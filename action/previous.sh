#!/usr/bin/env bash
# Fetches the summary of a GitHub pull request's last push from that push's report artifact. Needs gh, jq and unzip.
#
# Usage: previous.sh NAME FOLDER
#   RUN_ID                           the run that the report is about
#   HEAD_REPOSITORY_ID, HEAD_BRANCH  where its commit was pushed
# pull-request.sh lists the variables that say which pull request is meant.
here=$(dirname "$0")
# shellcheck source=action/common.sh
source "$here/common.sh"

name=${1:?usage: previous.sh NAME FOLDER} folder=${2:?usage: previous.sh NAME FOLDER}
api=repos/${GITHUB_REPOSITORY:?}

# The comparison is an extra: without it there is still a report.
give_up() {
  rm -f "$folder/summary.json"
  warn "The last push's summary could not be fetched. The job needs the permission 'actions: read'."
  exit 0
}

number=${PULL_NUMBER:-$(bash "$here/pull-request.sh")} || give_up
[[ -n $number ]] || exit 0

# Any run can give an artifact any name, so its origin must match too. Another run of this commit is no earlier push.
artifact=$(
  gh api --paginate "$api/actions/artifacts?name=$name.report.pr$number&per_page=100" | query --slurp '
    [.[].artifacts[] | select(.expired | not) | select(.workflow_run |
      (.head_repository_id | tostring) == env.HEAD_REPOSITORY_ID and .head_branch == env.HEAD_BRANCH
      and .head_sha != env.HEAD_SHA and .id < (env.RUN_ID | tonumber))]
    | max_by([.workflow_run.id, .id]) | .id // empty'
) || give_up
if [[ -z $artifact ]]; then
  echo "No earlier push of pull request $number has a report."
  exit 0
fi

gh api "$api/actions/artifacts/$artifact/zip" >"$folder/report.zip" || give_up
# Only this one file is read, so the archive has no say in what is written where.
unzip -p "$folder/report.zip" summary.json >"$folder/summary.json" || give_up
echo "Comparing with the summary in artifact $artifact."
