# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034,SC2154 # Filters are quoted for jq, and variables are shared with the caller.
# Pull requests, comments and artifacts at GitHub.
#
#   JR_HEAD_SHA                          the commit that the report is about
#   JR_PULL                              its pull request, if the event names one
#   JR_HEAD_REPOSITORY, JR_HEAD_BRANCH   the id of the repository that it was pushed to, and the branch

api=${GITHUB_API_URL:-https://api.github.com}
if [[ $ci == github ]]; then repository=repos/$GITHUB_REPOSITORY; else repository=repos/$BUILD_REPOSITORY_NAME; fi
COMMENT_PERMISSION="the permission 'pull-requests: write'"
PREVIOUS_PERMISSION="the permission 'actions: read'"

github() {
  request "$JR_TOKEN" "$permission" "$api/$1" "${@:2}"
}

# Leaves the items of all pages as the response, in one array. Usage: list PATH?QUERY FILTER_FOR_A_PAGES_ITEMS
list() {
  local page=0 count=100
  : >"$JR_WORK/items"
  while ((count == 100)); do
    github "$repository/$1&per_page=100&page=$((++page))"
    count=$(query "[$2] | length")
    query "$2" >>"$JR_WORK/items"
  done
  jq --slurp . "$JR_WORK/items" >"$response"
}

find_pull() {
  if [[ -n $JR_PULL ]]; then
    github "$repository/pulls/$JR_PULL"
    pull=$(query 'select(.state == "open" and .head.sha == env.JR_HEAD_SHA) | .number')
  else
    list "pulls?state=open" '.[]'
    # Anyone can push another's commit to a fork of their own, so the repository and branch must match too.
    pull=$(query '.[] | select(.head | [.sha, (.repo.id | tostring), .ref]
      == [env.JR_HEAD_SHA, env.JR_HEAD_REPOSITORY, env.JR_HEAD_BRANCH]) | .number')
  fi
  [[ -n $pull ]] || skip "$JR_HEAD_SHA is not the head of an open pull request"
  [[ $pull != *$'\n'* ]] || skip "$JR_HEAD_SHA heads several pull requests, and the report is about only one base"
}

find_comment() {
  local bot=$JR_BOT_LOGIN
  if [[ -z $bot ]]; then
    # Only a personal token can say whose it is.
    permission="to be a personal token, or to come with its account as bot-login (botLogin on Azure)" github user
    bot=$(query .login)
  fi
  list "issues/$pull/comments?" '.[]'
  comment=$(query --arg bot "$bot" "$HAS_MARKER"'
    first(.[] | select(.user.login == $bot and (.body | has_marker)) | "issues/comments/\(.id)")')
}

create_comment() {
  send github POST "$repository/issues/$pull/comments" '{body: .}'
}

update_comment() {
  send github PATCH "$repository/$comment" '{body: .}'
}

# Finds the last push's report, and downloads its summary.
find_previous() {
  local artifact
  pull=$JR_PULL
  [[ -n $pull ]] || find_pull
  list "actions/artifacts?name=$JR_NAME.report.pr$pull" '.artifacts[]'
  # Any run can give an artifact any name, so its origin must match too. Another run of this commit is no earlier push.
  artifact=$(query '
    map(select(.expired | not) | select(.workflow_run |
      [(.head_repository_id | tostring), .head_branch] == [env.JR_HEAD_REPOSITORY, env.JR_HEAD_BRANCH]
      and .head_sha != env.JR_HEAD_SHA and .id < (env.JR_RUN_ID | tonumber)))
    | max_by([.workflow_run.id, .id]) | .id // empty')
  [[ -n $artifact ]] || skip "no earlier push of this pull request has a report"

  github "$repository/actions/artifacts/$artifact/zip" --location
  # Only this one file is read, so the archive has no say in what is written where.
  unzip -p "$response" summary.json >"$JR_WORK/unzipped"
  mv "$JR_WORK/unzipped" "$JR_WORK/previous/summary.json"
}
