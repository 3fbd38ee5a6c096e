#!/usr/bin/env bash
# Runs collect, summarize or diff on the INPUT_* variables, in the folder WORK that prepare.sh made.
# Exit code 1 of jit-report becomes the output `status`, so that the report is published before the job fails.
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

arguments=("$INPUT_COMMAND")

# Joined by =, a value that starts with a dash is still a value.
option() {
  [[ -z $2 ]] || arguments+=("--$1=$2")
}

# Prints the lines of $1 that hold anything, without the space around them.
lines() {
  sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' <<<"$1"
}

# No shell reads these lines, so a value needs no quotes: all that follows the flag is its value.
add_flags() {
  local line pattern='^(--[a-z-]+)[[:space:]]+(.*)$'
  while IFS= read -r line; do
    [[ ! $line =~ $pattern ]] || line=${BASH_REMATCH[1]}=${BASH_REMATCH[2]}
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$(lines "$1")"
}

add_paths() {
  local line
  while IFS= read -r line; do
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$(lines "$1")"
}

# Every input is passed on, so that jit-report refuses one that the command has no use for.
option platform "$INPUT_PLATFORM"
option expect "$INPUT_EXPECT"
option fail-on "$INPUT_FAIL_ON"
option base-commit "$INPUT_BASE_COMMIT"
option diff-commit "$INPUT_DIFF_COMMIT"
if [[ $INPUT_COMMAND != diff ]]; then
  option base "$INPUT_BASE"
  option diff "$INPUT_DIFF"
fi
if [[ $INPUT_COMMAND == collect ]]; then
  option attempt "$ATTEMPT"
  option output "$WORK/out/job.json"
else
  option ci "$system"
  option target "$TARGET"
  option report-url "$RUN_URL"
  [[ $INPUT_NAME == jit-report ]] || option marker "$INPUT_NAME"
  option markdown "$WORK/out/report.md"
  option html "$WORK/out/report.html"
  option json "$WORK/out/summary.json"
fi
add_flags "$INPUT_ARGS"
arguments+=(--)
case $INPUT_COMMAND in
  collect) add_paths "$INPUT_PATHS" ;;
  summarize) add_paths "${INPUT_PATHS:-$WORK/jobs}" ;;
  diff)
    arguments+=("$INPUT_BASE" "$INPUT_DIFF")
    add_paths "$INPUT_PATHS"
    ;;
esac

# Runs jit-report with any further flags, and succeeds if it wrote its output.
run() {
  status=0
  "$WORK/bin/jit-report" "$INPUT_COMMAND" "$@" "${arguments[@]:1}" || status=$?
  ((status <= 1))
}

previous=$WORK/previous/summary.json
if [[ ! -f $previous ]]; then
  run || exit "$status"
elif ! run "--previous=$previous"; then
  # A damaged summary of the last push must not cost this push its report.
  run || exit "$status"
  warn "The last push's summary cannot be read, so the report does not compare with it."
fi

if [[ $INPUT_COMMAND == collect ]]; then
  # A run can use an artifact's name only once. The folder's random ending keeps shards and retries apart.
  set_output artifact "$INPUT_NAME.job.${INPUT_PLATFORM//[^A-Za-z0-9_-]/_}.$ATTEMPT.${WORK##*.}"
else
  set_output artifact "$INPUT_NAME.report.$REPORT_KEY"
fi
set_output folder "$WORK/out"
set_output status "$status"
