# shellcheck shell=bash
# Requests to either service, and trying again. Needs curl and jq.
#
# A caller first sets `permission` to what the token needs, which is printed if the service refuses the token.
# github.sh and azure.sh each use this file to define these functions:
#   find_pull                       sets `pull` to the open pull request that JR_HEAD_SHA heads, or exits
#   find_comment                    sets `comment` to the one with this account and JR_MARKER, or to nothing
#   create_comment, update_comment  post the report
#   find_previous                   finds the report of the pull request's last push

# The exit code for a fault that may pass.
TRY_AGAIN=75
response=$JR_WORK/response

# Runs a function in a subshell, up to four times, and leaves its last exit code in `status`. The whole function is
# repeated rather than one request, because a POST that ends in an error may still have taken effect.
retry() {
  local pause
  for pause in 5 15 45 ""; do
    set +e
    (
      set -e
      "$@"
    )
    status=$?
    set -e
    [[ $status == "$TRY_AGAIN" && -n $pause ]] || return 0
    echo "Trying again in $pause seconds."
    sleep "$pause"
  done
}

# Saves a response as the file `response`, or exits. Usage: request TOKEN PERMISSION URL [CURL ARGUMENT]...
request() {
  local code message
  # On standard input, the token stays out of the list of processes.
  code=$(
    curl --silent --show-error --max-time 120 --output "$response" --write-out '%{http_code}' --header @- "${@:4}" \
      --url "$3" <<<"Authorization: Bearer $1"
  ) || exit "$TRY_AGAIN"
  [[ $code != 20[01] ]] || return 0

  message=$(jq .message "$response" 2>/dev/null) || message=
  echo "jit-report: ${3%%\?*} answered $code $message" >&2
  case $code$message in
    # GitHub asks for a minute's pause after a rate limit.
    429* | 403*"rate limit"*) sleep 60 ;;
    408* | 5*) ;;
    # Azure answers a token that it refuses with a sign-in page, or with the way there.
    203* | 302* | 401* | 403*) fail "the token was refused. It needs $2" ;;
    *) exit 2 ;;
  esac
  exit "$TRY_AGAIN"
}

# Applies a jq filter to the last response. On Windows, jq ends its lines with CRLF.
query() {
  jq --raw-output "$@" "$response" | tr -d '\r'
}

# Sends the report's Markdown, which the jq filter wraps. Usage: send API METHOD PATH FILTER
send() {
  # From a file, because a long body overflows the argument list.
  jq --raw-input --slurp "$4" <"$JR_WORK/out/report.md" >"$JR_WORK/request"
  "$1" "$3" --request "$2" --header "Content-Type: application/json" --data-binary "@$JR_WORK/request"
}

# A jq function that tests a comment's text. A marker below the first line is quoted, and an edit can add a CR.
# shellcheck disable=SC2034
HAS_MARKER='def has_marker: (. // "") + "\n" | split("\n")[0] | rtrimstr("\r") == env.JR_MARKER;'
