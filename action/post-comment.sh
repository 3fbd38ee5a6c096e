#!/usr/bin/env bash
# Creates or updates a pull request's one jit-report comment. Needs gh and jq.
#
# Usage: post-comment.sh REPORT.md
#   GITHUB_REPOSITORY                       owner/name of the repository that has the pull request
#   HEAD_REPOSITORY, HEAD_BRANCH, HEAD_SHA  what the report is about
#   BOT_LOGIN                               whom gh's token posts as (default: github-actions[bot])
set -euo pipefail

report=${1:?usage: post-comment.sh REPORT.md}
: "${GITHUB_REPOSITORY:?}" "${HEAD_REPOSITORY:?}" "${HEAD_BRANCH:?}" "${HEAD_SHA:?}"
api=repos/$GITHUB_REPOSITORY

# Taken from the report, so that --marker needs no second setting here.
marker=$(head -n 1 "$report")
pattern='^<!-- jit-report( [A-Za-z0-9._-]+)? -->$'
if [[ ! $marker =~ $pattern ]]; then
  echo "$report does not start with a jit-report marker." >&2
  exit 1
fi

# The event names no pull request for a fork. Anyone can push another's commit to a fork of their own,
# so the repository and branch must match too.
number=$(
  gh api --paginate "$api/pulls?state=open&per_page=100" |
    jq -r --arg repository "$HEAD_REPOSITORY" --arg branch "$HEAD_BRANCH" --arg sha "$HEAD_SHA" '
      .[] | select(.head | .sha == $sha and .repo.full_name == $repository and .ref == $branch) | .number'
)
if [[ -z $number ]]; then
  echo "Skipped: $HEAD_SHA is not the head of an open pull request."
  exit 0
elif [[ $number == *$'\n'* ]]; then
  echo "Skipped: $HEAD_SHA is the head of several pull requests, and the report is about only one base."
  exit 0
fi

# All workflows post as the same bot, and anyone can copy the marker, so both must match.
# Only the first line counts: a marker further down is quoted text. An edit in the browser can add a CR.
comment=$(
  gh api --paginate "$api/issues/$number/comments?per_page=100" |
    jq -rs --arg bot "${BOT_LOGIN:-github-actions[bot]}" --arg marker "$marker" '
      def first_line: (. // "") + "\n" | split("\n")[0] | rtrimstr("\r");
      first(.[][] | select(.user.login == $bot and (.body | first_line) == $marker) | .id)'
)

# From a file, because a long body overflows the argument list.
if [[ -n $comment ]]; then
  gh api --silent --method PATCH "$api/issues/comments/$comment" --field "body=@$report"
  echo "Updated comment $comment on pull request $number."
else
  gh api --silent --method POST "$api/issues/$number/comments" --field "body=@$report"
  echo "Commented on pull request $number."
fi
