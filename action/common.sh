# shellcheck shell=bash
# What the scripts share. They run on the Bash 3.2 of macOS and on Git Bash, under GitHub Actions or Azure Pipelines.
set -euo pipefail

# Azure Pipelines sets TF_BUILD.
if [[ -n ${TF_BUILD:-} ]]; then system=azure; else system=github; fi

fail() {
  echo "jit-report: $1" >&2
  exit 2
}

warn() {
  case $system in
    github) echo "::warning title=jit-report::$1" ;;
    azure) echo "##vso[task.logissue type=warning]$1" ;;
  esac
}

# Hands a value to later steps: as the output NAME on GitHub, and as the variable jit_report_NAME on Azure.
set_output() {
  [[ $2 != *[$'\r\n']* ]] || fail "the value of $1 has a line break"
  case $system in
    github) echo "$1=$2" >>"$GITHUB_OUTPUT" ;;
    azure) echo "##vso[task.setvariable variable=jit_report_$1]${2//\%/%AZP25}" ;;
  esac
}

# On Windows, jq ends its lines with CRLF.
query() {
  jq --raw-output "$@" | tr -d '\r'
}

# The first line of a report, by which its comment is found again.
marker_of() {
  local marker pattern='^<!-- jit-report( [A-Za-z0-9._-]+)? -->$'
  marker=$(head -n 1 "$1")
  if [[ ! $marker =~ $pattern ]]; then
    echo "$1 does not start with a jit-report marker." >&2
    return 1
  fi
  echo "$marker"
}

# A jq function. A marker below the first line is quoted text, and an edit in the browser can add a CR.
# shellcheck disable=SC2034
FIRST_LINE='def first_line: (. // "") + "\n" | split("\n")[0] | rtrimstr("\r");'

# Calls Azure DevOps with the job's token: azure_api PATH [CURL ARGUMENT]...
azure_api() {
  # On standard input, the token stays out of the list of processes.
  curl --fail --silent --show-error --max-time 120 --header @- "${@:2}" "${SYSTEM_COLLECTIONURI%/}/$1" \
    <<<"Authorization: Bearer ${SYSTEM_ACCESSTOKEN:?}"
}
