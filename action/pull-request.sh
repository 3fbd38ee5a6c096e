#!/usr/bin/env bash
# Prints the number of the open GitHub pull request that HEAD_SHA heads, or nothing. Needs gh and jq.
#
#   GITHUB_REPOSITORY             owner/name of the repository that has the pull request
#   HEAD_SHA                      the commit that the report is about
#   PULL_NUMBER                   the pull request, if the event names it
#   HEAD_REPOSITORY, HEAD_BRANCH  where the commit was pushed, if it does not
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

api=repos/${GITHUB_REPOSITORY:?}
: "${HEAD_SHA:?}"

if [[ -n ${PULL_NUMBER:-} ]]; then
  number=$(
    gh api "$api/pulls/$PULL_NUMBER" | query 'select(.state == "open" and .head.sha == env.HEAD_SHA) | .number'
  )
else
  : "${HEAD_REPOSITORY:?}" "${HEAD_BRANCH:?}"
  # Anyone can push another's commit to a fork of their own, so the repository and branch must match too.
  number=$(
    gh api --paginate "$api/pulls?state=open&per_page=100" | query '
      .[]
      | select(.head | .sha == env.HEAD_SHA and .repo.full_name == env.HEAD_REPOSITORY and .ref == env.HEAD_BRANCH)
      | .number'
  )
fi

if [[ -z $number ]]; then
  echo "Skipped: $HEAD_SHA is not the head of an open pull request." >&2
elif [[ $number == *$'\n'* ]]; then
  echo "Skipped: $HEAD_SHA is the head of several pull requests, and the report is about only one base." >&2
else
  echo "$number"
fi
