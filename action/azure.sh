# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154 # Filters are quoted for jq, and variables are shared with the caller.
# Pull requests, comments and artifacts at Azure DevOps, found through the pipeline's predefined variables.

api=$SYSTEM_TEAMPROJECTID/_apis
COMMENT_PERMISSION="the permission 'Contribute to pull requests' for the project's build service"
PREVIOUS_PERMISSION="the permission 'View builds' for the project's build service"

azure() {
  request "$SYSTEM_ACCESSTOKEN" "$permission" "${SYSTEM_COLLECTIONURI%/}/$1" "${@:2}"
}

find_pull() {
  local head
  pull=$api/git/repositories/$BUILD_REPOSITORY_ID/pullRequests/$SYSTEM_PULLREQUEST_PULLREQUESTID
  azure "$pull?api-version=7.1"
  head=$(query 'select(.status == "active") | .lastMergeSourceCommit.commitId')
  [[ $head == "$JR_HEAD_SHA" ]] || skip "$JR_HEAD_SHA is not the head of an open pull request"
}

find_comment() {
  local bot
  azure _apis/connectionData
  bot=$(query --exit-status .authenticatedUser.id)
  azure "$pull/threads?api-version=7.1"
  comment=$(query --arg bot "$bot" "$HAS_MARKER"'
    first(.value[] | select(.isDeleted | not) | {thread: .id} + .comments[0]
      | select((.isDeleted | not) and .author.id == $bot and (.content | has_marker))
      | "threads/\(.thread)/comments/\(.id)")')
}

create_comment() {
  # An active thread would block the merge where a policy wants every comment resolved.
  send azure POST "$pull/threads?api-version=7.1" \
    '{status: "closed", comments: [{parentCommentId: 0, commentType: "text", content: .}]}'
}

update_comment() {
  send azure PATCH "$pull/$comment?api-version=7.1" '{content: .}'
}

# Names the run and the artifact of the last push's report, which the template's next step downloads.
find_previous() {
  local runs run attempt
  # All runs of one pull request have the branch refs/pull/N/merge.
  azure "$api/build/builds?api-version=7.1&definitions=$SYSTEM_DEFINITIONID&queryOrder=queueTimeDescending&%24top=50" \
    --get --data-urlencode "branchName=$BUILD_SOURCEBRANCH"
  # Another run of this commit is no earlier push, though it has another merge commit once the target has moved.
  runs=$(query '
    [.value[] | select(.id < (env.BUILD_BUILDID | tonumber))
      | select((.parameters // "{}" | fromjson)["system.pullRequest.sourceCommitId"] != env.JR_HEAD_SHA) | .id]
    | sort | reverse[]')

  # A run that was cancelled has no report, and one that was retried has one for each attempt.
  for run in $runs; do
    azure "$api/build/builds/$run/artifacts?api-version=7.1"
    attempt=$(query --arg prefix "$JR_NAME.report." '
      [.value[].name | select(startswith($prefix)) | ltrimstr($prefix) | tonumber?] | max // empty')
    if [[ -n $attempt ]]; then
      set_output previous_run "$run"
      set_output previous_artifact "$JR_NAME.report.$attempt"
      return
    fi
  done
  skip "no earlier push of this pull request has a report"
}
